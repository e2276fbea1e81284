import type { TaskEvent } from "@/server/core/events";
import { subjectOf, type PlanProgress } from "@/server/core/highlights";
import { messageChange } from "@/server/core/projections";
import { callsOf } from "@/server/core/reply";
import type { TaskState } from "@/server/core/state";
import { headline } from "@/server/core/text";
import type { Plan } from "@/server/core/vocabulary";

const MOST_SUBJECTS = 8;

function progressOf(plan: Plan): PlanProgress {
  if (plan.length === 0) return null;
  const current = plan.find(({ status }) => status === "in_progress");
  return {
    done: plan.filter(({ status }) => status === "completed").length,
    total: plan.length,
    current: current ? headline(current.text, 120) : null,
  };
}

export function planAfter(plan: PlanProgress, event: TaskEvent): PlanProgress {
  if (event.type === "plan.reported") return progressOf(event.entries);
  if (event.type === "history.inherited") return progressOf(event.history.lasting?.plan ?? []);
  if (event.type === "task.rewound") return event.state.plan;
  // To continue a task gives it a new job, of which a finished plan says nothing.
  if (event.type === "task.continued" && !event.retry && plan?.done === plan?.total) return null;
  return plan;
}

export function trackHighlights(task: TaskState, event: TaskEvent): void {
  task.highlights.plan = planAfter(task.highlights.plan, event);
  if (event.type === "task.rewound" && event.forgotten.includes(task.highlights.message?.id ?? ""))
    task.highlights.message = null;
  else if (event.type === "reply.recorded")
    task.highlights.subjects = callsOf(event.parts)
      .slice(0, MOST_SUBJECTS)
      .map(({ input }) => subjectOf(input));
  else if (event.type === "call.observed" && event.call < MOST_SUBJECTS) {
    const { subjects } = task.highlights;
    while (subjects.length < event.call) subjects.push("");
    subjects[event.call] = subjectOf(event.input);
  } else if (event.type === "message.queued" && event.author.kind === "person")
    task.highlights.message = { id: event.id, author: event.author, status: "queued", step: null, answerTo: null };
  else trackReceipt(task, event);
}

function trackReceipt(task: TaskState, event: TaskEvent): void {
  const changed = messageChange(event);
  const message = changed && task.highlights.message;
  if (!message || !changed.ids.includes(message.id)) return;
  const { status = message.status, step = message.step, answerTo = message.answerTo } = changed.change;
  Object.assign(message, { status, step, answerTo });
}
