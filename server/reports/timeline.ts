import { LRUCache } from "lru-cache";
import type { TaskEvent } from "@/server/core/events";
import { briefText, editedContent } from "@/server/core/message-content";
import { messageChange } from "@/server/core/projections";
import { reduce } from "@/server/core/reduce";
import type { Lane, Span } from "@/server/core/reports";
import { initialState, type TaskState } from "@/server/core/state";
import { headline } from "@/server/core/text";
import type { Store } from "@/server/store/store";

type Replay = { task: TaskState | null; lane: Lane };

function kindOf(task: TaskState): Span["kind"] | null {
  if (task.outcome) return null;
  if (task.phase === "request") return "model";
  if (task.questions.some(({ to }) => to === "people")) return "person";
  if (task.calls.some(({ stage }) => stage === "ready" || stage === "started")) return "tool";
  return task.liveChildren.length + task.questions.length > 0 && !task.pausedBy ? "agents" : null;
}

function applyEvent(replay: Replay, event: TaskEvent): void {
  const { lane } = replay;
  const task =
    event.type === "task.created" ? initialState(lane.taskId, event) : replay.task && reduce(replay.task, event);
  if (!task || event.seq !== (replay.task?.seq ?? 0) + 1) return;
  replay.task = task;

  const kind = kindOf(task);
  const last = lane.spans.at(-1);
  const { at } = event;
  if (last?.to !== null || last.kind !== kind || last.step !== task.step) {
    if (last?.to === null) last.to = at;
    if (last?.from === last?.to && last?.kind !== "model") lane.spans.pop();
    if (kind) lane.spans.push({ kind, step: task.step, from: at, to: null });
  }

  if (event.type === "message.queued")
    lane.marks.push({ kind: "message", id: event.id, at, step: null, text: headline(briefText(event), 80) });
  if (event.type === "question.opened") {
    lane.marks.push({
      kind: "question",
      id: event.question.id,
      at,
      step: task.step,
      text: headline(event.question.text, 80),
    });
  }
  const { ids = [], change = {} } = messageChange(event) ?? {};
  for (const mark of ids.length > 0 ? lane.marks.filter(({ id }) => ids.includes(id)) : []) {
    if (change.status === "withdrawn" || change.status === "undelivered")
      lane.marks.splice(lane.marks.indexOf(mark), 1);
    mark.step = change.step ?? mark.step;
    const content = editedContent(change);
    if (content) mark.text = headline(briefText(content), 80);
  }
  if ("usage" in event) {
    lane.spends.push({
      at,
      costUsd: event.usage.costUsd ?? 0,
      tokens: event.usage.inputTokens + event.usage.outputTokens,
    });
  }
}

/** Replays logs into lanes. A lane is kept for a while, so that following a live run reads only its new events. */
export class Timelines {
  private readonly replays = new LRUCache<string, Replay>({
    max: 1000,
    ttl: 60_000,
    updateAgeOnGet: true,
    ttlAutopurge: true,
  });

  constructor(private readonly store: Store) {}

  async lanesUnder(top: TaskState): Promise<Lane[]> {
    const lanes = [];
    for (const { id, seq, createdAt } of await this.store.subtree(top)) {
      // The id of a deleted task can be used again.
      const key = `${id} ${createdAt}`;
      const replay = this.replays.get(key) ?? { task: null, lane: { taskId: id, spans: [], marks: [], spends: [] } };
      this.replays.set(key, replay);
      const known = replay.task?.seq ?? 0;
      for (const event of known < seq ? await this.store.events(id, known) : []) applyEvent(replay, event);
      lanes.push(replay.lane);
    }
    return lanes;
  }
}
