import type { Batch, Mail, Report, Standing } from "@/server/core/attach";
import type { Question } from "@/server/core/shapes";
import type { ScriptedTask, Rig } from "./rig";

/** An attached agent as bare requests, which a test makes one by one. */
export class BareAgent {
  readonly id: string;
  readonly path: string;

  constructor(
    private readonly rig: Rig,
    readonly task: ScriptedTask = rig.plan(),
    readonly stream = "first",
    private batches = 0,
  ) {
    this.id = task.key;
    this.path = `/attach/tasks/${this.id}`;
  }

  async register(fields: object = {}): Promise<this> {
    const { id, stream, task } = this;
    await this.rig.ok("POST", "/attach/tasks", { id, stream, agent: "mine", prompt: task.prompt, ...fields });
    return this;
  }

  batch(reports: Report[], next?: Batch["next"]): Batch {
    return { stream: this.stream, number: (this.batches += 1), reports, next };
  }

  report(reports: Report[], next?: Batch["next"]): Promise<Mail> {
    return this.rig.ok("POST", `${this.path}/reports`, this.batch(reports, next));
  }

  watch(query = "wait=20"): Promise<Standing> {
    return this.rig.ok("GET", `${this.path}?${query}`);
  }

  ask(text: string, wait = 20): Promise<Question> {
    return this.rig.ok("POST", `${this.path}/questions?wait=${wait}`, { id: "q", text });
  }
}

export const reading = ({ messages }: Mail): Report => ({ type: "step", read: messages.map(({ id }) => id) });

export const replying = (text: string): Report => ({ type: "reply", text });
