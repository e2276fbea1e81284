import { hash } from "node:crypto";
import { basename, dirname, join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { z } from "zod";
import type { Abilities } from "@/server/core/vocabulary";
import { parse, statOf, textIn } from "./files";
import { isLocked } from "./flock";

const ChatConfig = z.object({
  chat: z.object({
    model: z.string().optional(),
    workspace: z.string().optional(),
    tools: z.array(z.string()).default([]),
  }),
});

const SubagentMeta = z.object({
  agent_id: z.string(),
  prompt: z.string(),
  model: z.string().nullish(),
  workdir: z.string().optional(),
  parent_logdir: z.string().optional(),
  fork_message_count: z.number().default(0),
});

export type ConversationInfo = {
  name: string;
  /** Null where the log's first user message is the prompt. */
  prompt: string | null;
  model: string | null;
  workspace: string | null;
  parent: Conversation | null;
  /** How many messages at the start of its log are copies of its parent's. */
  inherited: number;
  tools: string[];
  /**
   * Whether gptme looks for steering and for a cancel before each model request. Otherwise it looks only between turns.
   */
  checksEachStep: boolean;
};

export const abilitiesFrom = ({ checksEachStep }: ConversationInfo): Abilities => ({
  steer: checksEachStep ? "step" : "turn",
  confirm: true,
  interrupt: false,
  pause: false,
  resume: false,
  stop: checksEachStep,
});

/** One folder of gptme's logs. */
export class Conversation {
  readonly name: string;
  readonly log: string;

  constructor(readonly folder: string) {
    this.name = basename(folder);
    this.log = this.file("conversation.jsonl");
  }

  get taskId(): string {
    return hash("sha256", this.folder).slice(0, 16);
  }

  file(name: string): string {
    return join(this.folder, name);
  }

  /** When a gptme process last locked this conversation. Undefined if none has, as for one that is served over ACP. */
  openedAt(): number | undefined {
    const lock = statOf(this.file(".lock"));
    // gptme writes its process id once it has the lock. Trying the lock before then could make it give up.
    return lock?.size ? lock.mtimeMs : undefined;
  }

  /**
   * Whether a gptme process has the conversation open. The lock is tested, since a reboot or a container makes the
   * recorded process id wrong.
   */
  isLockedByGptme(): boolean {
    return this.openedAt() !== undefined && isLocked(this.file(".lock"));
  }

  /** When gptme stopped reading its queue. A mark from before it was last opened does not count. */
  closedAt(): number | undefined {
    const at = statOf(this.file("prompt-queue-closed"))?.mtimeMs;
    return at !== undefined && at >= (this.openedAt() ?? 0) ? at : undefined;
  }

  isLive(): boolean {
    return this.closedAt() === undefined && this.isLockedByGptme();
  }

  readInfo(): ConversationInfo {
    const chat = parse(ChatConfig, textIn(this.file("config.toml")), parseToml)?.chat;
    const subagent = parse(SubagentMeta, textIn(this.file("subagent-meta.json")));
    const parent = subagent?.parent_logdir && basename(subagent.parent_logdir);
    return {
      name: subagent?.agent_id ?? this.name,
      prompt: subagent?.prompt ?? null,
      model: subagent?.model ?? chat?.model ?? null,
      workspace: subagent?.workdir ?? chat?.workspace ?? null,
      parent: parent ? new Conversation(join(dirname(this.folder), parent)) : null,
      inherited: subagent?.fork_message_count ?? 0,
      tools: chat?.tools ?? [],
      checksEachStep: subagent !== undefined || (chat?.tools.includes("subagent") ?? false),
    };
  }
}
