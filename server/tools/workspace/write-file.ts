import { z } from "zod";
import { MASK } from "@/server/config/mask";
import { ToolError } from "@/server/tools/tool-error";
import { defineFileChange } from "./change";
import type { KnownFiles } from "./known-files";
import { positionIn, type TextFile } from "./text-file";

export const writeFileTool = defineFileChange({
  name: "write_file",
  description: "Creates a file and its folders, or replaces one that you have read in full.",
  input: z.object({ path: z.string().min(1), content: z.string() }),
  writesAll: true,
  rewrite({ content }, { name, file }, { files }) {
    if (!file) return content;
    if (file.masked.some((secret) => !content.includes(secret)))
      throw new ToolError(
        `Nothing was written: ${name} holds a secret, shown as ${MASK}, that this would erase. Use edit_file on the text before or after it.`,
      );
    const unseen = describeUnseen(name, file, files);
    if (unseen) throw new ToolError(`Nothing was written: ${unseen} Or change a part of it with edit_file.`);
    return file.asText(content);
  },
});

/** What the task has not seen of a file's present text, and how to see it. Null if it has seen all. */
function describeUnseen(name: string, { shown, version }: TextFile, files: KnownFiles): string | null {
  const known = files.knownLength(name, version);
  if (known >= shown.length) return null;
  if (files.isBeingRead(name))
    return `you read ${name} in this same reply, so you had not seen its text. Look at that result, then write again.`;
  if (files.hasChanged(name, version))
    return `${name} has changed since you last saw it. Read it again, and keep those changes when you write.`;
  if (known === 0) return `${name} exists, and you have not read all of it. Read it from its start, then write again.`;
  const { line, column } = positionIn(shown, known);
  const place = `offset ${line}${column > 1 ? `, column ${column}` : ""}`;
  return `you have not read all of ${name}. Read on with ${place}, then write again.`;
}
