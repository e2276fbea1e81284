import { readFile, stat } from "node:fs/promises";
import { z } from "zod";
import { LIMITS } from "@/server/core/limits";
import { byteLength } from "@/server/core/text";
import { defineAction, ToolError, type Tool } from "@/server/tools/tool";
import type { Fence } from "./fence";

const PAGE_BYTES = LIMITS.resultBytesForModel - 1024;

/** A text file's bytes, or null if there is no such file. `shown` is its path as the agent wrote it. */
export async function readTextFile(real: string, shown: string): Promise<Buffer | null> {
  const stats = await stat(real).catch(() => null);
  if (!stats) return null;
  if (stats.isDirectory()) throw new ToolError(`${shown} is a folder. Use list_files.`);
  if (!stats.isFile()) throw new ToolError(`${shown} is not a regular file.`);
  if (stats.size > LIMITS.resultBytesStored)
    throw new ToolError(`${shown} is over the limit of 10 MiB. Use grep to find what you need.`);
  const bytes = await readFile(real);
  if (bytes.includes(0)) throw new ToolError(`${shown} is not UTF-8 text: it is binary, or UTF-16.`);
  return bytes;
}

export const readFileTool = (fence: Fence): Tool =>
  defineAction({
    name: "read_file",
    description: "Reads a text file of the workspace, with line numbers. A long file comes a part at a time.",
    effect: "reads",
    input: z.object({
      path: z.string().describe("Relative to the workspace"),
      offset: z.int().min(0).optional().describe("The first line to read, counted from 1"),
      limit: z.int().min(1).optional().describe("The most lines to read"),
    }),
    async run({ path, offset, limit = Infinity }, { workspace }) {
      const bytes = await readTextFile(await fence.readable(workspace, path), path);
      if (!bytes) throw new ToolError(`There is no file ${path}.`);
      if (bytes.length === 0) return "The file is empty.";
      const lines = new TextDecoder()
        .decode(bytes)
        .replace(/\r?\n$/, "")
        .split(/\r?\n/);
      const first = offset || 1;
      if (first > lines.length) throw new ToolError(`${path} has only ${lines.length} lines.`);

      const page: string[] = [];
      let size = 0;
      for (const line of lines.slice(first - 1, first - 1 + limit)) {
        const numbered = `${first + page.length}\t${line}`;
        size += byteLength(numbered) + 1;
        if (size > PAGE_BYTES && page.length > 0) break;
        page.push(numbered);
      }
      const next = first + page.length;
      return (
        page.join("\n") +
        (next <= lines.length ? `\n[Cut here: the file has ${lines.length} lines. Read on with offset ${next}.]` : "")
      );
    },
  });
