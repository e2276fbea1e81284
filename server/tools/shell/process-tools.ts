import { z } from "zod";
import { defineAction, must } from "@/server/tools/tool";
import { linesOf, resultOf } from "./results";

const input = z.object({ process_id: z.int().min(1) });

const processOutputTool = defineAction({
  name: "process_output",
  description: "Gives a background process's new output.",
  effect: "reads",
  input,
  run: async ({ process_id }, { background, task, resultBytes }) =>
    resultOf("ok", linesOf(must(await background.read(task.state, process_id))), resultBytes),
});

const stopProcessTool = defineAction({
  name: "stop_process",
  description: "Stops a background process. All stop when your task ends.",
  // It changes no file, needs no approval, and is safe to repeat.
  effect: "reads",
  input,
  run: async ({ process_id }, { background, task, resultBytes }) =>
    resultOf("ok", linesOf(must(await background.stop(task.state, process_id))), resultBytes),
});

/** An agent that has `shell` gets these too. */
export const PROCESS_TOOLS = [processOutputTool, stopProcessTool];
