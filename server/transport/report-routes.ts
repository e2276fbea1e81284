import { ExportQuery, OverviewQuery, SearchQuery, StretchQuery } from "@/server/core/inputs";
import { accept, noSuchTask } from "@/server/core/refusal";
import type { TaskState } from "@/server/core/state";
import { exportJson, exportMarkdown } from "@/server/reports/export";
import { readRequest } from "@/server/reports/request";
import { readOverview, readStretch } from "@/server/reports/screens";
import type { Search } from "@/server/reports/search";
import { Timelines } from "@/server/reports/timeline";
import type { Store } from "@/server/store/store";
import { numberIn, route, type Reply, type Route } from "./route";

const EXPORTS = {
  json: { extension: "json", type: "application/json", write: exportJson },
  markdown: { extension: "md", type: "text/markdown", write: exportMarkdown },
};

export function reportRoutes(store: Store, search: Search): Route[] {
  const timelines = new Timelines(store);
  async function about(id: string, read: (task: TaskState) => Reply | Promise<Reply>): Promise<Reply> {
    const task = await store.state(id);
    return task ? read(task) : noSuchTask(id);
  }

  return [
    route("GET /overview", { query: OverviewQuery }, async ({ query }) => accept(await readOverview(store, query))),
    route("GET /search", { query: SearchQuery }, async ({ query }) =>
      accept({ items: await search.find(query.q), next: null }),
    ),
    route("GET /tasks/:id/transcript", { query: StretchQuery }, ({ param, query }) =>
      about(param("id"), (task) => readStretch(store, task, query)),
    ),
    route("GET /tasks/:id/timeline", {}, ({ param }) =>
      about(param("id"), async (task) => accept({ lanes: await timelines.lanesUnder(task) })),
    ),
    route("GET /tasks/:id/requests/:step", {}, ({ param }) => readRequest(store, param("id"), numberIn(param("step")))),
    route("GET /tasks/:id/export", { query: ExportQuery }, ({ param, query }) =>
      about(param("id"), (task) => {
        const { extension, type, write } = EXPORTS[query.format];
        return { value: null, file: { name: `tiller-${task.id}.${extension}`, type, text: write(store, task) } };
      }),
    ),
  ];
}
