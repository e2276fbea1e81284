import { isUtf8 } from "node:buffer";
import { constants, existsSync, type Stats } from "node:fs";
import { access, mkdir, readFile } from "node:fs/promises";
import { dirname, relative, resolve } from "node:path";
import { getSystemErrorMessage } from "node:util";
import type { z } from "zod";
import { MASK } from "@/server/config/mask";
import type { CallResult } from "@/server/core/commands";
import { worksInCheckout } from "@/server/core/state";
import { count } from "@/server/core/text";
import { defineAction, type ActionContext, type Tool } from "@/server/tools/tool";
import { OutdatedApproval, ToolError } from "@/server/tools/tool-error";
import { isAutorun } from "./autorun";
import { changeDiff } from "./change-diff";
import { replaceFile, whileLocked } from "./disk";
import { marksIn } from "./long-lines";
import { EDITABLE_BYTES, lineCount, refuseBinary, statFile, TextFile } from "./text-file";

/** How often a change is worked out again, when another program saves the file at the same moment. */
const TRIES = 3;

/** The file that a call is about to change. */
export type TargetFile = {
  /** Its path from the workspace, with links resolved. */
  name: string;
  /** Null if it does not exist yet. */
  file: TextFile | null;
};

type Definition<Input> = {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** True if the call contains the file's whole new text, so that the model counts as having seen all of it. */
  writesAll: boolean;
  /** The file's new text. It throws a ToolError to refuse the call. */
  rewrite: (input: Input, target: TargetFile, context: ActionContext) => string;
};

type Change = TargetFile & { stats: Stats | null; after: TextFile };

/** A tool that gives one file new text. Its approval shows the diff. */
export function defineFileChange<Input extends { path: string }>({
  rewrite,
  writesAll,
  ...definition
}: Definition<Input>): Tool {
  async function plan(input: Input, real: string, context: ActionContext): Promise<Change> {
    const { workspace, fileAccess } = context;
    const name = relative(workspace, real);
    const stats = await statFile(real, input.path);
    const file = stats && new TextFile(await changeableBytes(real, input.path, stats), fileAccess.secrets);
    const text = rewrite(input, { name, file }, context);
    const after = new TextFile(file ? file.bytesWith(text) : Buffer.from(text), fileAccess.secrets);
    refuseDamage(name, file ?? new TextFile(Buffer.alloc(0), []), after);
    return { name, file, stats, after };
  }

  const diffOf = ({ name, file, after }: Change, { fileAccess }: ActionContext) =>
    fileAccess.mask(changeDiff(name, file && fileAccess.mask(file.stored), fileAccess.mask(after.stored)));

  async function write(input: Input, real: string, context: ActionContext): Promise<CallResult> {
    for (let tries = 0; tries < TRIES; tries += 1) {
      const change = await plan(input, real, context);
      if (context.approved !== undefined && context.approved !== diffOf(change, context)) throw new OutdatedApproval();
      const { file, stats, after } = change;
      const before = file && stats && { bytes: file.bytes, stats };
      if (file?.bytes.equals(after.bytes)) return resultOf(change, writesAll, context);
      const replaced = await replaceFile(real, before, after.bytes);
      if (replaced) return resultOf(change, writesAll, context);
    }
    throw new ToolError(`Nothing was written: another program keeps changing ${input.path}. Try again later.`);
  }

  return defineAction({
    ...definition,
    effect: "writes",
    changesOnly: async ({ path }, { workspace, fileAccess }) => [await fileAccess.writable(workspace, path)],
    async assess({ path }, { workspace, fileAccess, task }) {
      const subject = relative(workspace, await fileAccess.writable(workspace, path));
      const named = relative(workspace, resolve(workspace, path));
      // What a checkout has reaches the person's folder only through a merge, which shows it.
      if (worksInCheckout(task.state) || ![subject, named].some(isAutorun)) return { subject, contained: true };
      return {
        subject,
        approval: "always",
        why: "Other programs run what this file says by themselves, outside the sandbox.",
      };
    },
    async propose(input, context) {
      const real = await context.fileAccess.writable(context.workspace, input.path);
      return { format: "diff", detail: diffOf(await plan(input, real, context), context) };
    },
    async run(input, context) {
      const real = await context.fileAccess.writable(context.workspace, input.path);
      try {
        if (!existsSync(dirname(real))) {
          // A call that is refused leaves no folders behind.
          await plan(input, real, context);
          await mkdir(dirname(real), { recursive: true });
        }
        return await whileLocked(real, context.signal, () => write(input, real, context));
      } catch (cause) {
        // The system's own message would name the lock or the temporary file.
        const { errno } = cause as NodeJS.ErrnoException;
        if (errno === undefined) throw cause;
        throw new ToolError(`${input.path} cannot be written: ${getSystemErrorMessage(errno)}.`, { cause });
      }
    },
  });
}

async function changeableBytes(real: string, path: string, stats: Stats): Promise<Buffer> {
  if (stats.size > EDITABLE_BYTES)
    throw new ToolError(
      `${path} is over the 10 MiB that a file tool can change. Use a shell command, if you have one.`,
    );
  // The mode is checked too, since replacing a file by a rename ignores it, and `access` always passes for root.
  const isWritable = await access(real, constants.W_OK).then(
    () => (stats.mode & 0o222) !== 0,
    () => false,
  );
  if (!isWritable) throw new ToolError(`${path} is read-only. If it has to change, ask for it to be made writable.`);
  const bytes = await readFile(real);
  refuseBinary(bytes, path);
  if (!isUtf8(bytes))
    throw new ToolError(
      `${path} is not UTF-8 text, and a change would damage it. Use a shell command that keeps its encoding, if you have one.`,
    );
  return bytes;
}

/**
 * Refuses a change that would write one of read_file's placeholders (a mask, or the mark of a cut line) over real
 * content, or that would leave a notebook as invalid JSON.
 */
function refuseDamage(name: string, before: TextFile, after: TextFile): void {
  const masksIn = ({ text }: TextFile) => text.split(MASK).length;
  if (before.masked.length > 0 && masksIn(after) > masksIn(before))
    throw new ToolError(
      `Nothing was written: ${MASK} stands for a secret in ${name}, and would replace it. Use edit_file on the text before or after it, with no ${MASK} in new_string.`,
    );
  if (marksIn(after.text) > marksIn(before.text))
    throw new ToolError(
      `Nothing was written: your text has read_file's mark for a cut line, in place of that line's text. Use edit_file on a short part of the line, or read on in it and write it whole.`,
    );
  const syntaxError = /\.ipynb$/i.test(name) && jsonSyntaxError(after.shown);
  if (syntaxError && !jsonSyntaxError(before.shown))
    throw new ToolError(
      `Nothing was written: the notebook would no longer be JSON. Each line of a cell is a quoted string, as read_file shows. ${syntaxError}`,
    );
}

function jsonSyntaxError(text: string): string | null {
  try {
    JSON.parse(text);
    return null;
  } catch (error) {
    return (error as SyntaxError).message;
  }
}

function resultOf({ name, file, stats, after }: Change, writesAll: boolean, { files }: ActionContext): CallResult {
  const knowsAll = writesAll || !file || files.knownLength(name, file.version) >= file.shown.length;
  const done = `${file ? "Changed" : "Created"} ${name}, which has ${count(lineCount(after.text), "line")}.`;
  const links = stats && stats.nlink > 1 ? " Its other hard links keep the old text." : "";
  return {
    outcome: "ok",
    output: file?.bytes.equals(after.bytes) ? `${name} already has that text, so it is unchanged.` : done + links,
    file: { path: name, version: after.version, known: knowsAll ? [[0, after.shown.length]] : [], written: true },
  };
}
