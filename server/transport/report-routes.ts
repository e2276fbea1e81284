import { NewReadMarks } from "@/server/core/attention";
import type { ChangesPort } from "@/server/core/changes";
import { StreamFrame } from "@/server/core/frames";
import { ExportQuery, Nothing, OverviewQuery, SearchQuery, StreamQuery, StretchQuery } from "@/server/core/inputs";
import { InstructionFile } from "@/server/core/instructions";
import { accept, noSuchTask } from "@/server/core/refusal";
import { Export, Overview, SearchHit, SentRequest, Stretch, Timeline } from "@/server/core/reports";
import { Overlap, pageOf } from "@/server/core/shapes";
import type { TaskState } from "@/server/core/state";
import { privateTo, sees } from "@/server/core/team";
import type { Bus } from "@/server/live/bus";
import type { Drafts } from "@/server/live/drafts";
import { exportJson, exportMarkdown } from "@/server/reports/export";
import { readInstructionFiles } from "@/server/reports/instructions";
import { Overlaps } from "@/server/reports/overlaps";
import { readRequest } from "@/server/reports/request";
import { readOverview, readStretch } from "@/server/reports/screens";
import type { Search } from "@/server/reports/search";
import { streamOf } from "@/server/reports/stream";
import { Timelines } from "@/server/reports/timeline";
import type { Store } from "@/server/store/store";
import { attachmentsPort } from "@/server/tasks/attachments/files";
import { numberIn, route, type Reply } from "./route";

const EXPORTS = {
  json: { extension: "json", type: "application/json", write: exportJson },
  markdown: { extension: "md", type: "text/markdown", write: exportMarkdown },
};

export type ReportDeps = {
  store: Store;
  search: Search;
  bus: Bus;
  drafts: Drafts;
  changes: ChangesPort;
  installation: { mask: (text: string) => string };
};

export function reportRoutes(deps: ReportDeps) {
  const { store, search } = deps;
  const attachments = attachmentsPort(store.attachments, (text) => deps.installation.mask(text));
  const overlaps = new Overlaps(store, deps.changes);
  const timelines = new Timelines(store);
  async function withTask<R extends Reply>(id: string, read: (task: TaskState) => R | Promise<R>) {
    const task = await store.state(id);
    return task ? read(task) : noSuchTask(id);
  }

  return [
    route(
      "GET /overlaps",
      ["viewer", "runs"],
      { doc: ["listOverlaps", "List the files that several live tasks have changed"], reply: pageOf(Overlap) },
      async ({ member }) => accept({ items: await overlaps.seenBy(member), next: null }),
    ),
    route("GET /overview", ["viewer", "runs"], { query: OverviewQuery, reply: Overview }, async ({ member, query }) =>
      accept(await readOverview(store, member, query)),
    ),
    route("POST /read", ["viewer", "runs"], { body: NewReadMarks, reply: Nothing }, async ({ member, body }) => {
      await store.readMarks.save(member, body);
      deps.bus.announce("read", { account: member.id, marks: body.marks });
      return accept({});
    }),
    route(
      "GET /search",
      ["viewer", "runs"],
      { doc: ["search", "Search all transcripts"], query: SearchQuery, reply: pageOf(SearchHit) },
      async ({ member, query }) => accept(await search.find(member, query)),
    ),
    route(
      "GET /stream",
      ["viewer", "runs"],
      {
        doc: ["streamEvents", "Follow events as they happen"],
        type: "text/event-stream",
        query: StreamQuery,
        reply: StreamFrame,
      },
      ({ member, query, callerSignal }) => {
        const follow = (top: TaskState | null) => ({
          frames: () => streamOf(deps, member, top, query, callerSignal()),
        });
        if (query.task === undefined) return follow(null);
        return withTask(query.task, (top) => (sees(member, privateTo(top)) ? follow(top) : noSuchTask(top.id)));
      },
    ),
    route(
      "GET /tasks/:id/transcript",
      ["viewer", "task"],
      { query: StretchQuery, reply: Stretch },
      ({ param, query }) => withTask(param("id"), (task) => readStretch(store, task, query)),
    ),
    route("GET /tasks/:id/timeline", ["viewer", "task"], { reply: Timeline }, ({ param }) =>
      withTask(param("id"), async (task) => accept({ lanes: await timelines.lanesUnder(task) })),
    ),
    route(
      "GET /tasks/:id/instructions",
      ["viewer", "task"],
      {
        doc: ["listInstructions", "List the project's instruction files and skills that were found for a task"],
        reply: pageOf(InstructionFile),
      },
      ({ param }) =>
        withTask(param("id"), async (task) => accept({ items: await readInstructionFiles(store, task), next: null })),
    ),
    route("GET /tasks/:id/requests/:step", ["viewer", "task"], { reply: SentRequest }, ({ param }) =>
      readRequest(store, attachments, param("id"), numberIn(param("step"))),
    ),
    route(
      "GET /tasks/:id/export",
      ["viewer", "task"],
      {
        doc: ["exportTask", "Export a task and all under it, as JSON or as Markdown"],
        query: ExportQuery,
        reply: Export,
      },
      ({ param, query }) =>
        withTask(param("id"), (task) => {
          const { extension, type, write } = EXPORTS[query.format];
          return { file: { name: `tiller-${task.id}.${extension}`, type, text: write(store, task) } };
        }),
    ),
  ];
}
