import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { statsOf } from "@/server/workspace/data-files";

const ID = /^[\da-f]{40}([\da-f]{24})?$/;
const BRANCH_REF = /^refs\/heads\/(?!.*\.\.)[^\s\\]+$/;
const LARGEST_REF_FILE = 64 * 1024 * 1024;
const LARGEST_STASH_LOG = 16 * 1024;

/** Where the agent's git is. */
export type Head = {
  /** Null if HEAD names no commit. */
  head: string | null;
  /** The branch that HEAD is on. Null if it is detached. */
  headRef: string | null;
  /** The other parents of a merge that is under way. */
  mergeHeads: string[];
};

export type HeadAndStash = Head & {
  /** Each entry's commit and the rest of its line in the reflog, the oldest first. Not set if that is too long to keep. */
  stash?: string[];
};

/** What the agent's git folder says. */
export type CloneState = Head & { refs: Map<string, string> };

/** Reads the refs in a checkout's git folder as plain text, and runs no git. */
export class CloneReader {
  readonly folder: string;

  constructor(top: string) {
    this.folder = join(top, ".git");
  }

  /** In the sandbox, `rm -rf .git` leaves the folder, with the few files that no command may write. */
  get exists(): boolean {
    return statsOf(this.folder)?.isDirectory() === true && statsOf(join(this.folder, "objects")) !== null;
  }

  get isRebasing(): boolean {
    return this.exists && ["rebase-merge", "rebase-apply"].some((name) => statsOf(join(this.folder, name)));
  }

  read(): CloneState {
    const refs = parseRefs(this.text("packed-refs"));
    for (const file of this.filesUnder("refs")) {
      const id = this.text(file);
      if (ID.test(id)) refs.set(file, id);
    }
    return { ...this.headWith((ref) => refs.get(ref)), refs };
  }

  /** It is quick however many refs there are, unless HEAD's own is packed. */
  readHead(): Head {
    return this.headWith((ref) => ID.exec(this.text(ref))?.[0] ?? parseRefs(this.text("packed-refs")).get(ref));
  }

  readHeadAndStash(): HeadAndStash {
    const log = this.text("logs/refs/stash");
    if (log.length > LARGEST_STASH_LOG) return this.readHead();
    // A line begins with the commit of the entry below it, which changes when that one is dropped.
    const lines = log.split("\n").map((line) => line.split(" ").slice(1));
    return { ...this.readHead(), stash: lines.filter(([id = ""]) => ID.test(id)).map((words) => words.join(" ")) };
  }

  private headWith(commitOf: (ref: string) => string | undefined): Head {
    const said = this.text("HEAD");
    const headRef = BRANCH_REF.exec(said.replace("ref: ", ""))?.[0] ?? null;
    const head = (headRef ? commitOf(headRef) : ID.exec(said)?.[0]) ?? null;
    const mergeHeads = this.text("MERGE_HEAD")
      .split("\n")
      .filter((id) => ID.test(id));
    return { head, headRef, mergeHeads };
  }

  /** The plain files under a folder of the git folder. No link is followed. */
  protected filesUnder(name: string): string[] {
    const folder = join(this.folder, name);
    if (![this.folder, dirname(folder), folder].every((each) => statsOf(each)?.isDirectory())) return [];
    return readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(this.folder, join(entry.parentPath, entry.name)));
  }

  /** Empty unless it is a plain file. */
  protected text(name: string): string {
    const stats = this.exists ? statsOf(join(this.folder, name)) : null;
    return stats?.isFile() && stats.size < LARGEST_REF_FILE ? readFileSync(join(this.folder, name), "utf8").trim() : "";
  }
}

/** Reads the text of `packed-refs`. */
export function parseRefs(text: string): Map<string, string> {
  const lines = text.split("\n").map((line) => line.split(" "));
  return new Map(
    lines.flatMap(([id = "", name = ""]) => (ID.test(id) && name.startsWith("refs/") ? [[name, id]] : [])),
  );
}
