import { z } from "zod";
import { LIMITS } from "@/server/core/limits";
import type { Order } from "@/server/core/orders";
import { authorOf, errorOf, type TaskState } from "@/server/core/state";
import { count, cutEvenly } from "@/server/core/text";
import { label } from "@/server/core/wording";
import { defineRunTool, must, type RunToolContext, type Settlement } from "@/server/tools/tool";
import { ToolError } from "@/server/tools/tool-error";
import { Digest } from "./digest";
import { agentNamed, Job, orderFor } from "./job";

const Input = z.object({
  tasks: z
    .array(z.object({ subagent_type: z.string(), ...Job.shape }))
    .min(1)
    .max(LIMITS.tasksInRun),
  mode: z.enum(["parallel", "sequence"]).default("parallel"),
  cancel_on_failure: z.boolean().optional(),
});

/** The call is made again each time one of its children ends. Their ids tell it how far it has come. */
async function advance(
  { tasks, mode, cancel_on_failure = mode === "sequence" }: z.infer<typeof Input>,
  context: RunToolContext,
): Promise<Settlement> {
  const { scope, call } = context;
  const idAt = (index: number) => scope.deriveId(`${call.index} ${index}`);
  const ordersFor = (jobs: typeof tasks) =>
    Promise.all(jobs.map(async (job) => orderFor(job, await agentNamed(context, job.subagent_type), context)));
  const children: TaskState[] = [];
  const start = async (order: Order) =>
    children.push(must(await scope.spawn(idAt(children.length), call.index, order)));
  let stopped: string | null = null;

  if (call.woken) {
    for (let child = await scope.find(idAt(0)); child; child = await scope.find(idAt(children.length)))
      children.push(child);
  } else {
    const orders = await ordersFor(tasks);
    const refusal = await scope.checkOrders(orders);
    if (refusal) throw new ToolError(`Nothing was started. ${refusal.error.message}`);
    for (const order of mode === "sequence" ? orders.slice(0, 1) : orders) await start(order);
  }

  const failed = children.find(({ outcome }) => outcome && outcome !== "completed");
  const last = children.at(-1);
  if (failed && cancel_on_failure) {
    stopped = `${label(failed)} did not complete, so the rest were stopped.`;
    for (const [index, child] of children.entries()) {
      if (child.outcome) continue;
      // A child that is failing already refuses the cancel, and ends all the same.
      await scope.control(child, { type: "cancel", by: authorOf(scope.self()), reason: stopped });
      children[index] = (await scope.find(child.id)) ?? child;
    }
  }
  const interrupted = call.woken === "message" || call.interrupted;
  if (interrupted) stopped ??= "A message interrupted this call. Subagents that are live carry on in the background.";
  if (!stopped && last?.outcome) {
    for (const order of await ordersFor(tasks.slice(children.length, children.length + 1))) {
      await start({ ...order, prompt: `${order.prompt}\n\n${handedOn(last)}` }).catch((error: unknown) => {
        if (!(error instanceof ToolError)) throw error;
        stopped = error.message;
      });
    }
  }

  const live = children.filter(({ outcome }) => !outcome).map(({ id }) => id);
  if (live.length > 0 && !interrupted) {
    const wait = {
      taskIds: live,
      mode: cancel_on_failure && !stopped ? "any" : "all",
      attentive: false,
      until: null,
    } as const;
    return { type: "awaitTasks", call: call.index, wait };
  }
  const unstarted = tasks.length - children.length;
  const done = children.filter(({ outcome }) => outcome === "completed").length;
  const digest = new Digest(context).say(
    [`${done} of ${count(tasks.length, "job")} completed.`, stopped, unstarted > 0 && `${unstarted} never started.`]
      .filter(Boolean)
      .join(" "),
  );
  for (const child of children) await digest.tell(child);
  return digest.result(failed ? "error" : "ok");
}

function handedOn(task: TaskState): string {
  const { outcome, earlierResults, lastText } = task;
  if (outcome !== "completed")
    return `The job before yours ended as ${outcome}, with no result. ${errorOf(task) ?? ""}`;
  const replies = cutEvenly([...earlierResults, lastText], LIMITS.textBytes / 2);
  return `The result of the job before yours:\n${replies.join("\n\nAfter a message, it added:\n")}`;
}

export const fanOut = defineRunTool({
  name: "fan_out",
  description:
    "Runs several jobs, each with task's parameters but mode, and waits for all. A sequence passes each result on.",
  input: Input,
  act: advance,
});
