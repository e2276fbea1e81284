import { APPROVAL_MODES } from "@/server/core/approvals";
import type { TaskEvent } from "@/server/core/events";
import { latestOfEach, type InstructionFile } from "@/server/core/instructions";
import type { Inheritance } from "@/server/core/rewind-events";
import { defuse, headline } from "@/server/core/text";
import type { Approvals, Plan } from "@/server/core/vocabulary";
import { forkFolderNote, tillerLine } from "@/server/core/wording";
import type { UserText } from "./turns";

const PLAN_ENTRY_CHARACTERS = 200;

/**
 * What a model must go on knowing, though it is not in the system prompt: its plan, a new approvals mode, a fork's
 * folder and the instructions of folders. A summary or a rewind can drop the turns that told it these.
 */
export class LastingNotes {
  /** The folders whose instructions the history has. */
  foldersTold = new Set<string>();
  /** Those of them that were told since the latest reply, and so outlast a summary. */
  private foldersUnread: string[] = [];
  /** Every file of instructions and every skill that has been found. */
  files: InstructionFile[] = [];
  private plan: Plan = [];
  /** Whether the system prompt may name another mode. */
  private modeMayDiffer = false;
  private modeIsDue = false;
  private isFork = false;
  private forkFolder: string | undefined;

  /** @param approvals The mode that the task started in. */
  constructor(private approvals: Approvals = "ask") {}

  add(event: TaskEvent): void {
    if (event.type === "task.briefed") this.files = event.instructions ?? [];
    if (event.type === "plan.reported") this.plan = event.entries;
    if (event.type === "reply.recorded" || event.type === "reply.interrupted") this.foldersUnread = [];
    if (event.type === "history.compacted") this.foldersTold = new Set(this.foldersUnread);
    if (event.type === "worktree.opened" && this.isFork) this.forkFolder = event.worktree.folder;
    if (event.type === "task.rewound") this.modeIsDue = this.modeMayDiffer;
    if (event.type === "approvals.changed") {
      this.approvals = event.approvals;
      this.modeMayDiffer = true;
      this.modeIsDue = true;
    }
    if (event.type === "note.queued" && event.instructions) {
      for (const folder of event.instructions.folders) this.foldersTold.add(folder);
      this.foldersUnread.push(...event.instructions.folders);
      this.files = latestOfEach([...this.files, ...event.instructions.files]);
    }
    if (event.type === "history.inherited") this.inherit(event.history.lasting);
  }

  /** The present mode, once, in the first step after a change of it, a rewind or a fork. */
  takeDue(): UserText[] {
    const texts = this.modeIsDue ? [{ text: this.modeNote }] : [];
    this.modeIsDue = false;
    return texts;
  }

  /** What follows a summary. */
  get afterSummary(): UserText[] {
    const entries = this.plan.map(
      ({ status, text }) => `- ${status}: ${defuse(headline(text, PLAN_ENTRY_CHARACTERS))}`,
    );
    return [
      this.forkFolder && `${tillerLine("about your files")}\n${forkFolderNote(this.forkFolder)}`,
      this.modeMayDiffer && this.modeNote,
      entries.length > 0 && [tillerLine("your plan, as you last gave it"), ...entries].join("\n"),
    ].flatMap((text) => (text ? { text } : []));
  }

  get inheritance(): Inheritance["lasting"] {
    const { foldersTold, foldersUnread, plan, approvals, modeMayDiffer } = this;
    return { foldersTold: [...foldersTold], foldersUnread, plan, approvals, modeMayDiffer };
  }

  private inherit(source: Inheritance["lasting"]): void {
    this.isFork = true;
    if (!source) return;
    this.foldersTold = new Set(source.foldersTold);
    this.foldersUnread = [...source.foldersUnread];
    this.plan = source.plan;
    this.modeMayDiffer = source.modeMayDiffer || source.approvals !== this.approvals;
    this.modeIsDue = this.modeMayDiffer;
  }

  private get modeNote(): string {
    return tillerLine(`Your mode is now ${this.approvals}. ${APPROVAL_MODES[this.approvals].forModel}`);
  }
}
