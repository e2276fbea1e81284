import { isUtf8 } from "node:buffer";
import { mkdir } from "node:fs/promises";
import { dirname, relative } from "node:path";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { count } from "@/server/core/text";
import { defineAction, ToolError, type Tool } from "@/server/tools/tool";
import type { Fence } from "./fence";
import { readTextFile } from "./read-file";

const DIFF_TIMEOUT_MS = 500;

const path = z.string().min(1).describe("Relative to the workspace");

/** A tool that gives one file new text. Its approval shows the diff. */
function defineWrite<Input extends { path: string }>(
  fence: Fence,
  definition: { name: string; description: string; input: z.ZodType<Input> },
  rewrite: (input: Input, before: string | null) => string,
): Tool {
  async function plan(input: Input, workspace: string) {
    const real = await fence.writable(workspace, input.path);
    const bytes = await readTextFile(real, input.path);
    if (bytes && !isUtf8(bytes)) throw new ToolError(`${input.path} is not UTF-8 text, and a change would damage it.`);
    const before = bytes?.toString() ?? null;
    return { real, name: relative(workspace, real), before, after: rewrite(input, before) };
  }
  return defineAction({
    ...definition,
    effect: "writes",
    assess: async (input, { workspace }) => ({
      subject: relative(workspace, await fence.writable(workspace, input.path)),
    }),
    async propose(input, { workspace }) {
      const { name, before, after } = await plan(input, workspace);
      const options = { context: 3, timeout: DIFF_TIMEOUT_MS, headerOptions: FILE_HEADERS_ONLY };
      const detail = createTwoFilesPatch(
        before === null ? "/dev/null" : name,
        name,
        before ?? "",
        after,
        undefined,
        undefined,
        options,
      );
      if (detail === undefined)
        throw new ToolError("The change is too large to show for approval. Make it in smaller edits.");
      return { format: "diff", detail };
    },
    async run(input, { workspace }) {
      const { real, name, before, after } = await plan(input, workspace);
      await mkdir(dirname(real), { recursive: true });
      // Renamed into place, so a crash leaves no half file, and a dangling link is replaced instead of followed.
      await writeFileAtomic(real, after);
      return `${before === null ? "Created" : "Changed"} ${name}, which has ${count(after.trimEnd().split("\n").length, "line")}.`;
    },
  });
}

export const writeFileTool = (fence: Fence): Tool =>
  defineWrite(
    fence,
    {
      name: "write_file",
      description: "Creates a file, with any folders it needs, or replaces all of its text.",
      input: z.object({ path, content: z.string() }),
    },
    ({ content }) => content,
  );

export const editFileTool = (fence: Fence): Tool =>
  defineWrite(
    fence,
    {
      name: "edit_file",
      description:
        "Replaces exact text in a file. The text must occur once, unless replace_all is set. Leave out read_file's line numbers.",
      input: z.object({
        path,
        old_string: z.string().min(1),
        new_string: z.string(),
        replace_all: z.boolean().optional(),
      }),
    },
    (input, before) => {
      if (before === null) throw new ToolError(`There is no file ${input.path}.`);
      // read_file shows no carriage returns, so the model writes none.
      const crlf = before.includes("\r\n") && !/(?<!\r)\n/.test(before);
      const inStyle = (text: string) => (crlf ? text.replaceAll(/\r?\n/g, "\r\n") : text);
      const pieces = before.split(inStyle(input.old_string));
      if (pieces.length === 1)
        throw new ToolError(`old_string is not in ${input.path}. Read the file again, and copy the text exactly.`);
      if (pieces.length > 2 && !input.replace_all) {
        throw new ToolError(
          `old_string occurs ${pieces.length - 1} times in ${input.path}. Include more of its surroundings, or set replace_all.`,
        );
      }
      return pieces.join(inStyle(input.new_string));
    },
  );
