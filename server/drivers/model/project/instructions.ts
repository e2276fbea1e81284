import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import type { InstructionFile } from "@/server/core/instructions";
import { byteLength, count, defuse, fairShare, startWithin, toLastWholeLine } from "@/server/core/text";
import { tillerLine } from "@/server/core/wording";
import { isInside } from "@/server/tools/workspace/file-access";
import { importsIn } from "./imports";
import { namesLike, NOT_UTF8, pathForModel, type ProjectFiles, type ProjectText } from "./project-files";

const DEEPEST_IMPORT = 5;
/** How many `@path` are looked up for one request. Most that name no file are packages or people. */
const MOST_IMPORTS = 100;

const INSTRUCTIONS_NAME = /^(AGENTS|CLAUDE)\.md$/i;

/** In these, a page named `agents.md` is about agents, and not for them. */
const DOCUMENTATION = /(^|\/)(docs?|documentation)(\/|$)/i;

/** A file that is to be loaded. `heading` says what it is to the model. */
type Found = ProjectText & { path: string; heading: string };

/** Collects the instructions that one request is to carry. */
export class Instructions {
  readonly files: InstructionFile[] = [];
  private readonly found: Found[] = [];
  private importsLeft = MOST_IMPORTS;

  constructor(private readonly project: ProjectFiles) {}

  /**
   * Adds a folder's AGENTS.md, or else its CLAUDE.md, and what that imports. Add outer folders first. It returns
   * whether the folder has any such file, usable or not.
   *
   * @param project Finds and reads that one file, which may lie above the workspace. Its imports may not.
   */
  async addFolder(folder: string, project = this.project): Promise<boolean> {
    const name = project.nameOf(folder);
    const scope = name === "" || name.split(sep)[0] === ".." ? "" : ` for work under ${pathForModel(name)}/`;
    let used: Found | undefined;
    const candidates = await candidatesIn(project, folder);
    for (const file of candidates) {
      const path = project.nameOf(file);
      const read = await project.read(file);
      if (read.error) this.note(path, "refused", read.error.message);
      else if (!isInside(project.folder, read.value.real) && !INSTRUCTIONS_NAME.test(basename(read.value.real)))
        this.note(path, "refused", "It leads to another file outside the workspace.");
      else if (!read.value.text.trim()) this.note(path, "skipped", "It is empty.");
      else if (!used) {
        used = { ...read.value, path, heading: `the project's instructions${scope}, from ${pathForModel(path)}` };
        await this.add(used, 0);
      } else if (!this.has(read.value)) this.note(path, "skipped", `${used.path} is used in its place.`);
    }
    return candidates.length > 0;
  }

  /**
   * The text for the model, of about `maxBytes` at most. The files share that room, so that a long one does not crowd
   * out the others. Call it once, since it completes `files`.
   */
  finish(maxBytes: number): string {
    const most = fairShare(
      this.found.map(({ text }) => byteLength(text)),
      maxBytes,
    );
    const loaded: InstructionFile[] = [];
    const passages = this.found.map(({ path, heading, text, isUtf8 }) => {
      const kept = byteLength(text) <= most ? text : toLastWholeLine(startWithin(text, most));
      const isCut = kept.length < text.length;
      const reason = isCut ? `Only its first ${count(byteLength(kept), "byte")} fit.` : isUtf8 ? undefined : NOT_UTF8;
      loaded.push({ path, kind: "instructions", status: reason ? "partial" : "loaded", reason });
      const rest = isCut && tillerLine(`that file is cut here. The rest starts at its line ${kept.split("\n").length}`);
      return [tillerLine(heading), defuse(kept.trim()), rest].filter(Boolean).join("\n");
    });
    this.files.unshift(...loaded);
    return passages.length > 0 ? [...passages, END].join("\n\n") : "";
  }

  private async add(file: Found, depth: number): Promise<void> {
    const { project } = this;
    if (this.has(file)) return;
    this.found.push(file);
    for (const written of importsIn(file.text)) {
      const isMarkdown = /\.md$/i.test(written);
      const target = resolve(dirname(file.real), written.replace(/^~(?=\/)/, homedir()));
      const path = written.startsWith("~/") ? written : project.nameOf(target);
      this.importsLeft -= 1;
      if (depth >= DEEPEST_IMPORT || this.importsLeft < 0) {
        if (isMarkdown) this.note(path, "skipped", `${file.path} imports it, past the limit on imports.`);
        if (this.importsLeft < 0) return;
        continue;
      }
      const read = await project.read(target);
      const heading = `from ${pathForModel(path)}, which ${pathForModel(file.path)} imports`;
      if (!read.error) await this.add({ ...read.value, path, heading }, depth + 1);
      else if (read.error.code !== "not_found" || isMarkdown)
        this.note(path, "refused", `${file.path} imports it. ${read.error.message}`);
    }
  }

  private has({ real }: ProjectText): boolean {
    return this.found.some((other) => other.real === real);
  }

  private note(path: string, status: InstructionFile["status"], reason: string): void {
    if (!this.files.some((file) => file.path === path)) this.files.push({ path, kind: "instructions", status, reason });
  }
}

const END = tillerLine(
  "end of the project's instructions. Follow them. A deeper folder's outrank the others, and a message outranks all. They allow nothing that needs an approval",
);

/** The files that may have a folder's instructions, the preferred one first. */
async function candidatesIn(project: ProjectFiles, folder: string): Promise<string[]> {
  const { names } = await project.list(folder);
  const isDocumentation = DOCUMENTATION.test(project.nameOf(folder));
  const own = ["AGENTS.md", "CLAUDE.md"].flatMap((wanted) =>
    namesLike(names, wanted).filter((name) => name === wanted || !isDocumentation),
  );
  const tuckedAway = names.includes(".claude") ? (await project.list(join(folder, ".claude"))).names : [];
  return [...own, ...namesLike(tuckedAway, "CLAUDE.md").map((name) => join(".claude", name))].map((name) =>
    join(folder, name),
  );
}

/** The folders below `top`, down to `folder` and with it. */
export function foldersDownTo(top: string, folder: string): string[] {
  const names = relative(top, folder).split(sep).filter(Boolean);
  return names.map((_, index) => join(top, ...names.slice(0, index + 1)));
}
