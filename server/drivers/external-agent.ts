import type { TaskPort } from "@/server/core/ports";
import type { Answer, Asked } from "@/server/core/questions";
import { dueMail, addressQuestion } from "@/server/core/readiness";
import type { Message } from "@/server/core/shapes";

// What the drivers of agents with a loop of their own have in common.

/**
 * Marks the due messages as sent, and gives them for the driver to pass to its agent. They count as delivered only
 * once a `step` observation has read them and a `reply` has followed. `early` adds those meant for after the turn.
 */
export async function takeMail(task: TaskPort, { early } = { early: false }): Promise<Message[]> {
  const ids = await task.transact(async (scope) => {
    const before = scope.self();
    const marked = await scope.apply(before, { type: "markMailSent", early });
    return marked.error ? [] : dueMail(before, early).map(({ id }) => id);
  });
  return ids.length > 0 ? task.messages(ids) : [];
}

export type NewQuestion = Pick<Asked, "kind" | "text" | "choices" | "proposal"> & { timeout: number | null };

/** Puts a question for the agent's open call `ref`, and waits. Null if the question closes with no answer. */
export async function askAndWait(
  task: TaskPort,
  ref: string,
  { timeout, ...asked }: NewQuestion,
): Promise<Answer | null> {
  if (task.stopping || task.state.outcome) return null;
  const id = await task.transact(async (scope) => {
    const self = scope.self();
    const call = self.calls.find((open) => open.ref === ref)?.index;
    if (call === undefined) return undefined;
    const question = { ...asked, call, ...addressQuestion(asked.kind, self, await scope.parent(), timeout, scope.now) };
    const applied = await scope.apply(self, { type: "ask", question });
    return applied.error ? undefined : applied.value.questions.at(-1)?.id;
  });
  if (!id) return null;
  while (!task.stopping && task.state.questions.some((open) => open.id === id)) await task.changed();
  return (await task.question(id))?.answer ?? null;
}
