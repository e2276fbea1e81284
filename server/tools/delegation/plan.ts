import { z } from "zod";
import { Plan } from "@/server/core/vocabulary";
import { defineRunTool, must } from "@/server/tools/tool";

const Entry = Plan.element.extend({ text: z.string().trim().min(1).max(1000) });

export const updatePlan = defineRunTool({
  name: "update_plan",
  description: "Shows people your whole plan for a job of several steps. Keep it current.",
  input: z.object({ entries: z.array(Entry).max(50) }),
  async act({ entries }, { scope }) {
    must(await scope.apply(scope.self(), { type: "reportPlan", entries }));
    const done = entries.filter(({ status }) => status === "completed").length;
    return `Plan updated: ${done} of ${entries.length} done.`;
  },
});
