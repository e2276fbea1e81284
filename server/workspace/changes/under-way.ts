import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { FileEvent } from "@/server/core/commands";
import type { TaskState } from "@/server/core/state";
import type { Author, MergeState } from "@/server/core/vocabulary";
import type { CheckoutRecord } from "@/server/workspace/checkouts/checkout";
import { namesIn, readJson, writeJson } from "@/server/workspace/data-files";
import type { Parts } from "@/server/workspace/parts";

// Files change before a task's log tells of it. So what is under way is noted in a file, for the start after a crash.

/** The last part of a merge or a discard. The checkout and its branch go unless `state` says that it is on disk. */
export type Settlement = {
  fields: Partial<CheckoutRecord>;
  event: Extract<FileEvent, { type: "worktree.merged" | "worktree.discarded" }>;
  state: MergeState;
};

export type Act = {
  settlement?: Settlement;
  /** `calls` is the length of the task's list of changes before it. */
  revert?: { by: Author; calls: number };
};

/** An act, with its task as that was when it began. */
export type NotedAct = Act & { task: Pick<TaskState, "id" | "createdAt" | "seq"> };

const folderOfActs = ({ deps }: Parts): string => join(deps.dataFolder, "under-way");

/** Keeps the note of an act for as long as its work runs. */
export async function whileNoted<T>(
  parts: Parts,
  { id, createdAt, seq }: TaskState,
  act: Act,
  work: () => Promise<T>,
): Promise<T> {
  const file = join(folderOfActs(parts), `${randomUUID()}.json`);
  await writeJson(file, { ...act, task: { id, createdAt, seq } } satisfies NotedAct);
  return work().finally(() => rm(file, { force: true }));
}

/** The acts that a crash cut short, each with its file. Settlements come first. */
export function actsLeft(parts: Parts): { file: string; act: NotedAct }[] {
  return namesIn(folderOfActs(parts))
    .filter((name) => name.endsWith(".json"))
    .map((name) => join(folderOfActs(parts), name))
    .map((file) => ({ file, act: readJson(file) as NotedAct }))
    .toSorted((a, b) => Number(!a.act.settlement) - Number(!b.act.settlement));
}
