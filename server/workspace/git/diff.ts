import { isUtf8 } from "node:buffer";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { LIMITS } from "@/server/core/limits";
import type { Git } from "./git";
import { withScratchFolder } from "./scratch";
import { GITLINK, parseRawHeader, type Entry } from "./trees";

/** Two trees to compare, and a git that has their objects. */
export type Diff = { git: Git; from: string; to: string };

export type DiffFile = {
  path: string;
  /** Its path before it was renamed. */
  oldPath?: string;
  before: Entry | null;
  after: Entry | null;
  additions: number;
  deletions: number;
  binary: boolean;
};

const DIFF = ["diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv"];

/** Where the part of a patch for a file begins, unless it is the first. */
export const FILE_START = /(?<=\n)(?=diff --git )/;

/** This many files of the largest size that a checkpoint takes fit in the output of one command. */
const BLOBS_AT_ONCE = 20;

export async function listFiles({ git, from, to }: Diff): Promise<DiffFile[]> {
  if (from === to) return [];
  // Git prints a header and the paths of each file, and then the counts and again the paths, in the same order.
  const fields = (await git.list([...DIFF, "--raw", "--numstat", "-z", from, to, "--"])).toReversed();
  const files: Omit<DiffFile, "additions" | "deletions" | "binary">[] = [];
  while (fields.at(-1)?.startsWith(":")) {
    const { before, after, status } = parseRawHeader(fields.pop() ?? "");
    const oldPath = status.startsWith("R") ? fields.pop() : undefined;
    files.push({ path: fields.pop() ?? "", oldPath, before, after });
  }
  return files.map((file) => {
    const [added, deleted] = fields.pop()?.split("\t") ?? [];
    if (file.oldPath) fields.length -= 2;
    return { ...file, additions: Number(added) || 0, deletions: Number(deleted) || 0, binary: added === "-" };
  });
}

/** The size of each entry, by its id. */
export async function sizesOf(git: Git, entries: (Entry | null)[]): Promise<Map<string, number>> {
  const ids = entries.flatMap((entry) => (entry && entry.mode !== GITLINK ? entry.id : []));
  if (ids.length === 0) return new Map();
  const sizes = (await git.text(["cat-file", "--batch-check=%(objectsize)", "--buffer"], `${ids.join("\n")}\n`)).split(
    "\n",
  );
  return new Map(ids.map((id, at) => [id, Number(sizes[at]) || 0]));
}

export async function* readBlobs(git: Git, ids: string[]): AsyncGenerator<{ id: string; bytes: Buffer }> {
  for (let first = 0; first < ids.length; first += BLOBS_AT_ONCE) {
    const batch = ids.slice(first, first + BLOBS_AT_ONCE);
    // Git prints the size of each on a line, and then its bytes and a line break.
    let rest = await git.bytes(["cat-file", "--batch=%(objectsize)", "--buffer"], { input: `${batch.join("\n")}\n` });
    for (const id of batch) {
      const start = rest.indexOf("\n") + 1;
      const end = start + Number(rest.subarray(0, start).toString());
      yield { id, bytes: rest.subarray(start, end) };
      rest = rest.subarray(end + 1);
    }
  }
}

/** A patch that `git apply` takes, of these paths or of all. Git throws if it is over the limit. */
export async function patchOf({ git, from, to }: Diff, paths: string[]): Promise<string> {
  const args = [...DIFF, "--patch", "--binary", from, to, "--", ...paths.map((path) => `:(literal)${path}`)];
  const options = { maxBytes: LIMITS.patchBytes };
  const patch = await git.bytes(args, options);
  if (isUtf8(patch)) return patch.toString();

  // JSON cannot carry text in another encoding, so such a file goes in git's binary form, which is ASCII.
  const allBinary = await withScratchFolder(async (folder) => {
    const attributes = join(folder, "attributes");
    await writeFile(attributes, "* -diff\n");
    return git.with({ settings: [["core.attributesFile", attributes]] }).bytes(args, options);
  });
  const binaryParts = partsOf(allBinary);
  return partsOf(patch)
    .map((part, at) => (isUtf8(part) ? part : binaryParts[at])?.toString())
    .join("");
}

/** The part of a patch for each file. */
const partsOf = (patch: Buffer): Buffer[] =>
  patch
    .toString("latin1")
    .split(FILE_START)
    .map((part) => Buffer.from(part, "latin1"));
