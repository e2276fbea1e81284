import { LRUCache } from "lru-cache";
import type { Skipped, StepRange } from "@/server/core/changes";
import type { Git } from "@/server/workspace/git/git";
import { mergeEntries } from "@/server/workspace/git/merge";
import { isSameEntry, type Entry, type EntryChange } from "@/server/workspace/git/trees";
import { isCovered, revertedBy, type CallChanges } from "./file-change";
import type { CheckpointStore } from "./store";

/** What a task did to one file. */
export type FileHistory = {
  /** Its edits, the oldest first. Wherever one does not begin as the last one ended, someone else edited the file. */
  edits: Omit<EntryChange, "path">[];
  steps: Set<number>;
  commandSteps: Set<number>;
  uncertain: boolean;
};

const CROSSED =
  "Someone else edited the same lines between the task's steps, so its earlier changes to those show only in a range that ends sooner";

/** Whether someone asked for it from outside. It then counts as coming between the step that it followed and the next. */
export const isBetweenSteps = ({ cause }: CallChanges): boolean => cause === "revert" || cause === "rewind";

/** The calls of some steps, less those that a rewind had taken back by the end of these steps. */
export function callsIn(calls: CallChanges[], { from = 1, to = Infinity }: StepRange): CallChanges[] {
  const upTo = calls.filter((call) => (isBetweenSteps(call) ? call.step < to : call.step <= to));
  return inEffect(upTo).filter(({ step }) => step >= from);
}

function inEffect(calls: CallChanges[]): CallChanges[] {
  const place = calls.findLastIndex(({ takenBack }) => takenBack);
  const isOwn = ({ cause }: CallChanges) => cause !== "rewind";
  const later = calls.slice(place + 1).filter(isOwn);
  const { from = 0, left = [] } = calls[place]?.takenBack ?? {};
  if (place < 0) return later;
  const stays = new Set(left);
  const remains = calls
    .slice(from, place)
    .filter(isOwn)
    .map((call) => ({ ...call, files: call.files.filter(({ path }) => stays.has(path)), reverted: [] }))
    .filter(({ files, failure }) => files.length > 0 || failure);
  return [...inEffect(calls.slice(0, from)), ...remains, ...later];
}

/** As `historiesOf`, but a revert is an edit like any other. */
export const everyEditOf = (calls: CallChanges[]) =>
  historiesOf(calls.map((call) => (call.cause === "revert" ? { ...call, cause: "otherTool" } : call)));

/** The calls' changes by file, and what they leave out. A revert ends the history of its files. */
export function historiesOf(calls: CallChanges[]): { histories: Map<string, FileHistory>; skipped: Skipped[] } {
  const histories = new Map<string, FileHistory>();
  const skipped = new Map<string, string>();
  for (const call of calls) {
    const { step, cause, files, uncertain } = call;
    if (cause === "revert") {
      for (const path of revertedBy(call)) histories.delete(path);
      continue;
    }
    for (const { path, before: found, after } of files) {
      const last = histories.get(path)?.edits.at(-1);
      // The task may move a file to where no checkpoint sees it, and then back.
      const before = !isCovered(found) && last?.after === null ? null : found;
      if (!isCovered(before) || !isCovered(after)) {
        for (const version of [before, after]) if (!isCovered(version)) skipped.set(path, version.uncovered);
        continue;
      }
      const history = histories.get(path) ?? { edits: [], steps: new Set(), commandSteps: new Set(), uncertain: false };
      histories.set(path, history);
      if (last && isSameEntry(last.after, before)) last.after = after;
      else history.edits.push({ before, after });
      history.steps.add(step);
      if (cause === "command") history.commandSteps.add(step);
      history.uncertain ||= uncertain;
    }
  }
  return { histories, skipped: [...skipped].map(([path, reason]) => ({ path, reason })) };
}

/** The files that these calls have not left as they found them. It runs no git. */
export const changedPaths = (calls: CallChanges[]): string[] =>
  [...historiesOf(calls).histories].flatMap(([path, { edits }]) =>
    isSameEntry(edits[0]?.before ?? null, edits.at(-1)?.after ?? null) ? [] : path,
  );

/** Why some calls' changes are not known at all. */
export function failuresIn(calls: CallChanges[]): Skipped[] {
  return [...Map.groupBy(calls, ({ failure }) => failure)].flatMap(([failure, failed]) => {
    if (!failure) return [];
    const first = failed[0]?.step;
    const last = failed.at(-1)?.step;
    const steps = first === last ? `step ${first}` : `some of the steps from ${first} to ${last}`;
    return {
      path: ".",
      reason: `What changed in ${steps} is not known, since no checkpoint could be taken. ${failure}`,
    };
  });
}

const merges = new LRUCache<string, Awaited<ReturnType<typeof mergeEntries>>>({ max: 10_000 });

/**
 * One change for each file, with only the task's own edits in it. The file after is as the task last left it, and the
 * file before has what others did between the task's edits.
 */
export async function netChanges(histories: Map<string, FileHistory>, store: CheckpointStore, git: Git) {
  const changes: EntryChange[] = [];
  const skipped: Skipped[] = [];
  for (const [path, history] of histories) {
    let before = history.edits[0]?.before ?? null;
    let after = before;
    let isCrossed = false;
    for (const edit of history.edits) {
      const isEditedSince = !isSameEntry(after, edit.before);
      // A file that the task made is its own, even with someone else's lines in it.
      if (isEditedSince && !before && after) history.uncertain = true;
      else if (isEditedSince) {
        const sides = { base: after, ours: before, theirs: edit.before };
        const name = JSON.stringify([store.folder, store.generation, sides]);
        const merged = merges.get(name) ?? (await mergeEntries(git, sides));
        merges.set(name, merged);
        before = merged.entry;
        isCrossed ||= !merged.isClean;
      }
      after = edit.after;
    }
    if (isCrossed) skipped.push({ path, reason: CROSSED });
    if (!isSameEntry(before, after)) changes.push({ path, before, after });
  }
  return { changes, skipped };
}

/** The changes that take these edits out of the present files, and the files whose same lines someone else has changed since. */
export async function reversalOf(git: Git, histories: Map<string, FileHistory>, present: Map<string, Entry>) {
  const changes: EntryChange[] = [];
  const conflicts: string[] = [];
  for (const [path, history] of histories) {
    const before = present.get(path) ?? null;
    const after = await withoutEdits(git, history, before);
    if (after === undefined) conflicts.push(path);
    else if (!isSameEntry(before, after)) changes.push({ path, before, after });
  }
  return { changes, conflicts };
}

async function withoutEdits(git: Git, { edits }: FileHistory, now: Entry | null): Promise<Entry | null | undefined> {
  let entry = now;
  for (const { before, after } of edits.toReversed()) {
    const merged = await mergeEntries(git, { base: after, ours: entry, theirs: before });
    if (!merged.isClean) return undefined;
    entry = merged.entry;
  }
  return entry;
}
