import { Fork, ForkPreview, ForkQuery, Rewind, RewindPreview, RewindQuery } from "@/server/core/rewinds";
import { Task } from "@/server/core/shapes";
import type { Forks } from "@/server/rewinds/forks";
import type { Rewinds } from "@/server/rewinds/rewinds";
import { route } from "./route";
import { createdOnce } from "./task-routes";

export type RewindRouteDeps = { rewinds: Rewinds; forks: Forks };

export const rewindRoutes = ({ rewinds, forks }: RewindRouteDeps) => [
  route(
    "GET /tasks/:id/rewind",
    ["operator", "task"],
    {
      doc: ["previewRewind", "Say what a rewind would do, and change nothing"],
      query: RewindQuery,
      reply: RewindPreview,
    },
    ({ param, query, callerSignal }) => rewinds.preview(param("id"), query.step ?? null, callerSignal()),
  ),
  route(
    "POST /tasks/:id/rewind",
    ["operator", "task"],
    { doc: ["rewindTask", "Take a task's history and files back to a step, or undo that"], body: Rewind, reply: Task },
    ({ person, param, body, callerSignal }) => rewinds.rewind(person, param("id"), body, callerSignal()),
  ),
  route(
    "GET /tasks/:id/fork",
    ["operator", "task"],
    { doc: ["previewFork", "Say what a fork would be told, and make none"], query: ForkQuery, reply: ForkPreview },
    ({ param, query }) => forks.preview(param("id"), query.step),
  ),
  route(
    "POST /tasks/:id/fork",
    ["operator", "task"],
    {
      doc: ["forkTask", "Start a new run from a step of a task, in a checkout"],
      created: 201,
      body: Fork,
      reply: Task,
    },
    async ({ person, param, body }) => createdOnce(201, await forks.fork(person, param("id"), body)),
  ),
];
