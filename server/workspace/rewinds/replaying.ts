import { isCovered, type CallChanges } from "@/server/workspace/checkpoints/file-change";
import { everyEditOf } from "@/server/workspace/checkpoints/histories";
import type { Git } from "@/server/workspace/git/git";
import { mergeEntries } from "@/server/workspace/git/merge";
import { isRegularFile, isSameEntry, type Entry } from "@/server/workspace/git/trees";

// A task in a shared folder edits files that may have a person's uncommitted lines. Replaying its edits on a commit's
// files, each by a three-way merge, leaves those lines out.

type Files = Map<string, Entry | null>;

/** Takes these calls' edits out of the files that have them. */
export async function takeOut(git: Git, files: Files, calls: CallChanges[]): Promise<void> {
  for (const { path, before, after } of calls.flatMap((call) => call.files).toReversed()) {
    if (!isCovered(before) || !isCovered(after)) continue;
    const merged = await mergeEdit(git, files.get(path) ?? null, after, before);
    if (merged.isClean) files.set(path, merged.entry);
  }
}

/** Makes these calls' edits to the files. It gives the paths where an edit could not be parted from the lines around it. */
export async function replay(git: Git, files: Files, calls: CallChanges[]): Promise<string[]> {
  // The person may have committed a file as one of the calls left it.
  const committedAt = new Map<string, number>();
  for (const [index, call] of calls.entries())
    for (const { path, after } of call.files)
      if (isCovered(after) && isSameEntry(after, files.get(path) ?? null)) committedAt.set(path, index);
  const uncommitted = calls.map((call, index) => ({
    ...call,
    files: call.files.filter(({ path }) => index > (committedAt.get(path) ?? -1)),
  }));

  const mixed = new Set<string>();
  for (const [path, { edits }] of everyEditOf(uncommitted).histories) {
    for (const { before, after } of edits) {
      const { entry, isClean } = await mergeEdit(git, files.get(path) ?? null, before, after);
      files.set(path, entry);
      if (entry && !isClean) mixed.add(path);
    }
  }
  return [...mixed];
}

/** Git may have given a checkout's file other line endings than the person's copy has. The file keeps its own. */
async function mergeEdit(git: Git, ours: Entry | null, base: Entry | null, theirs: Entry | null) {
  const merged = await mergeEntries(git, { base, ours, theirs });
  if (merged.isClean || !isRegularFile(ours) || !isRegularFile(base) || !isRegularFile(theirs)) return merged;

  const textOf = async ({ id }: Entry) => (await git.bytes(["cat-file", "blob", id])).toString("latin1");
  const [ourText, baseText] = await Promise.all([textOf(ours), textOf(base)]);
  const hasReturns = ourText.includes("\r\n");
  if (ourText.includes("\0") || hasReturns === baseText.includes("\r\n")) return merged;
  async function converted(entry: Entry): Promise<Entry> {
    const text = (await textOf(entry)).replaceAll(/\r?\n/g, hasReturns ? "\r\n" : "\n");
    const id = await git.text(["hash-object", "-w", "--no-filters", "--stdin"], Buffer.from(text, "latin1"));
    return { mode: entry.mode, id };
  }
  return mergeEntries(git, { base: await converted(base), ours, theirs: await converted(theirs) });
}
