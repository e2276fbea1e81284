import { z } from "zod";
import { ExportQuery, OverviewQuery, SearchQuery, StreamQuery, StretchQuery } from "@/server/core/inputs";
import { accept, noSuchTask } from "@/server/core/refusal";
import { Event, listOf, Message, Question, StreamFrame, Task } from "@/server/core/shapes";
import type { TaskState } from "@/server/core/state";
import { privateTo, sees } from "@/server/core/team";
import type { Bus } from "@/server/live/bus";
import type { Drafts } from "@/server/live/drafts";
import { exportJson, exportMarkdown } from "@/server/reports/export";
import { readRequest } from "@/server/reports/request";
import { readOverview, readStretch } from "@/server/reports/screens";
import type { Search } from "@/server/reports/search";
import { streamOf } from "@/server/reports/stream";
import { Timelines } from "@/server/reports/timeline";
import type { Store } from "@/server/store/store";
import { numberIn, route, type Reply, type Route } from "./route";

const EXPORTS = {
  json: { extension: "json", type: "application/json", write: exportJson },
  markdown: { extension: "md", type: "text/markdown", write: exportMarkdown },
};

const Hit = z.object({
  taskId: z.string(),
  seq: z.int(),
  step: z.int(),
  path: z.array(z.string()),
  excerpt: z.array(z.string()),
});
const Export = z.object({
  version: z.int(),
  rootId: z.string(),
  tasks: z.array(Task.extend({ messages: z.array(Message), questions: z.array(Question), events: z.array(Event) })),
});

export type Sources = { store: Store; search: Search; bus: Bus; drafts: Drafts };

export function reportRoutes(sources: Sources): Route[] {
  const { store, search } = sources;
  const timelines = new Timelines(store);
  async function about(id: string, read: (task: TaskState) => Reply | Promise<Reply>): Promise<Reply> {
    const task = await store.state(id);
    return task ? read(task) : noSuchTask(id);
  }

  return [
    route("GET /overview", ["viewer", "runs"], { query: OverviewQuery }, async ({ member, query }) =>
      accept(await readOverview(store, member, query)),
    ),
    route(
      "GET /search",
      ["viewer", "runs"],
      { doc: ["search", "Search all transcripts", listOf(Hit)], query: SearchQuery },
      async ({ member, query }) => accept({ items: await search.find(member, query.q), next: null }),
    ),
    route(
      "GET /stream",
      ["viewer", "runs"],
      {
        doc: ["streamEvents", "Follow events as they happen", StreamFrame],
        type: "text/event-stream",
        query: StreamQuery,
      },
      ({ member, query, whileHere }) => {
        const follow = (top: TaskState | null) => ({
          value: null,
          frames: () => streamOf(sources, member, top, query, whileHere()),
        });
        if (query.task === undefined) return follow(null);
        return about(query.task, (top) => (sees(member, privateTo(top)) ? follow(top) : noSuchTask(top.id)));
      },
    ),
    route("GET /tasks/:id/transcript", ["viewer", "task"], { query: StretchQuery }, ({ param, query }) =>
      about(param("id"), (task) => readStretch(store, task, query)),
    ),
    route("GET /tasks/:id/timeline", ["viewer", "task"], {}, ({ param }) =>
      about(param("id"), async (task) => accept({ lanes: await timelines.lanesUnder(task) })),
    ),
    route("GET /tasks/:id/requests/:step", ["viewer", "task"], {}, ({ param }) =>
      readRequest(store, param("id"), numberIn(param("step"))),
    ),
    route(
      "GET /tasks/:id/export",
      ["viewer", "task"],
      { doc: ["exportTask", "Export a task and all under it, as JSON or as Markdown", Export], query: ExportQuery },
      ({ param, query }) =>
        about(param("id"), (task) => {
          const { extension, type, write } = EXPORTS[query.format];
          return { value: null, file: { name: `tiller-${task.id}.${extension}`, type, text: write(store, task) } };
        }),
    ),
  ];
}
