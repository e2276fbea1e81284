import { z } from "zod";
import { BackgroundProcess, ProcessOutput } from "@/server/core/processes";
import type { ProcessesPort } from "@/server/core/processes-port";
import { accept, refuse } from "@/server/core/refusal";
import { route } from "./route";

export type ProcessDeps = { processes: ProcessesPort };

const idIn = (text: string) =>
  /^[1-9]\d{0,8}$/.test(text) ? accept(Number(text)) : refuse("not_found", "A process's id is a number from 1.");

export function processRoutes({ processes }: ProcessDeps) {
  return [
    route(
      "GET /tasks/:id/processes",
      ["viewer", "task"],
      {
        doc: ["listProcesses", "List a task's background processes, running and ended"],
        reply: z.object({ items: z.array(BackgroundProcess) }),
      },
      async ({ param }) => {
        const listed = await processes.list(param("id"));
        return listed.error ? listed : accept({ items: listed.value });
      },
    ),
    route(
      "GET /tasks/:id/processes/:processId/output",
      ["viewer", "task"],
      { doc: ["getProcessOutput", "Get the latest output of a background process"], reply: ProcessOutput },
      ({ param, callerSignal }) => {
        const id = idIn(param("processId"));
        return id.error ? id : processes.output(param("id"), id.value, callerSignal());
      },
    ),
    route(
      "POST /tasks/:id/processes/:processId/stop",
      ["operator", "task"],
      { doc: ["stopProcess", "Stop a background process, and tell the task's model"], reply: ProcessOutput },
      ({ person: by, param, callerSignal }) => {
        const id = idIn(param("processId"));
        return id.error ? id : processes.stop(param("id"), { id: id.value, by }, callerSignal());
      },
    ),
  ];
}
