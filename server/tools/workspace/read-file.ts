import { createReadStream } from "node:fs";
import { open, readFile } from "node:fs/promises";
import { relative } from "node:path";
import { z } from "zod";
import type { AttachmentsPort } from "@/server/core/attachments";
import type { CallResult } from "@/server/core/commands";
import type { Span } from "@/server/core/file-view";
import { LIMITS, OVER_ATTACHMENT_LIMIT } from "@/server/core/limits";
import { count } from "@/server/core/text";
import { describeImage } from "@/server/tools/image-result";
import { defineAction } from "@/server/tools/tool";
import { ToolError } from "@/server/tools/tool-error";
import type { FileAccess } from "./file-access";
import { withLineFeeds } from "./line-endings";
import { headOf, LINE_CHARACTERS, restMark, startMark } from "./long-lines";
import { ResultPage } from "./page";
import { EDITABLE_BYTES, lineCount, refuseBinary, statFile, TextFile } from "./text-file";

type Chunks = Iterable<string> | AsyncIterable<string>;

type LineRange = { offset: number; column: number; limit: number };

/** `start` is the line's offset in the file. `text` is only as much of the line as could fit on a page. */
type Line = { number: number; start: number; length: number; text: string };

export const readFileTool = defineAction({
  name: "read_file",
  description: "Reads a text file, with line numbers, or an image.",
  effect: "reads",
  input: z.object({
    path: z.string(),
    offset: z.int().min(0).optional().describe("First line, from 1"),
    limit: z.int().min(1).optional(),
    column: z.int().min(0).optional().describe("To read on in a cut line"),
  }),
  async run({ path, ...asked }, { workspace, fileAccess, attachments, resultBytes, signal }) {
    const real = await fileAccess.readable(workspace, path);
    const stats = await statFile(real, path);
    if (!stats) throw new ToolError(`There is no file ${path}.`);
    const column = asked.column || 1;
    const part = { offset: asked.offset || 1, column, limit: column > 1 ? 1 : (asked.limit ?? Infinity) };

    if (stats.size > EDITABLE_BYTES) {
      if (await startsAsBinary(real)) {
        if (stats.size > LIMITS.attachmentBytes)
          throw new ToolError(`${path} is not UTF-8 text, and is ${OVER_ATTACHMENT_LIMIT} for an image.`);
        return readImage(await readFile(real, { signal }), path, attachments);
      }
      const { page, next } = await readPage(streamMasked(real, path, fileAccess, signal), part, resultBytes);
      return page.text(next !== null && `the file has ${count(stats.size, "byte")}. Read on with offset ${next}.`);
    }
    const bytes = await readFile(real, { signal });
    if (bytes.includes(0)) return readImage(bytes, path, attachments);
    const { shown, version } = new TextFile(bytes, fileAccess.secrets);
    if (!shown) return "The file is empty.";
    const { page, next, known } = await readPage([shown], part, resultBytes);
    return {
      outcome: "ok",
      output: page.text(next !== null && `the file has ${lineCount(shown)} lines. Read on with offset ${next}.`),
      file: { path: relative(workspace, real), version, known },
    };
  },
});

async function startsAsBinary(real: string): Promise<boolean> {
  const file = await open(real);
  const { buffer, bytesRead } = await file.read().finally(() => file.close());
  return buffer.subarray(0, bytesRead).includes(0);
}

/** The result for a binary file, which has to be an image. */
async function readImage(bytes: Buffer, path: string, attachments: AttachmentsPort): Promise<CallResult> {
  const added = await attachments.addImage(path, bytes);
  if (added.error?.code === "unsupported") refuseBinary(bytes, path);
  if (added.error) throw new ToolError(added.error.message);
  return { outcome: "ok", output: describeImage(added.value, bytes), attachments: [added.value] };
}

/** Numbered lines, the spans of the file that they show, and the line to read on from if there is one. */
async function readPage(chunks: Chunks, part: LineRange, resultBytes: number) {
  const { offset, column, limit } = part;
  const page = new ResultPage(resultBytes);
  const known: Span[] = [];
  for await (const line of linesOf(chunks, part, resultBytes)) {
    const { number, start, length } = line;
    if (page.rows.length >= limit) return { page, known, next: column > 1 ? null : number };
    if (column > Math.max(1, length)) throw new ToolError(`Line ${offset} has only ${count(length, "character")}.`);

    const label = `${number}\t${startMark(column)}`;
    let text = column === 1 && length > LINE_CHARACTERS ? headOf(line.text) : line.text;
    if (page.rows.length === 0) text = page.fit(text, label.length + restMark(number, length, length).length);
    const reached = column - 1 + text.length;
    const isCut = reached < length;
    if (!page.add(label + text + (isCut ? restMark(number, length, reached + 1) : ""))) {
      return { page, known, next: number };
    }

    const from = start + column - 1;
    const to = start + (isCut ? reached : length + "\n".length);
    const last = known.at(-1);
    if (last?.[1] === from) last[1] = to;
    else known.push([from, to]);
  }
  return { page, known, next: null };
}

/** The lines from `offset` on. Of each it keeps about `most` characters, so that no line has to fit in memory. */
async function* linesOf(chunks: Chunks, { offset, column }: LineRange, most: number): AsyncGenerator<Line> {
  let line: Line = { number: 1, start: 0, length: 0, text: "" };
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length;) {
      const lineFeed = chunk.indexOf("\n", at);
      const end = lineFeed < 0 ? chunk.length : lineFeed;
      if (line.number >= offset && line.text.length < most) {
        const from = at + Math.max(0, column - 1 - line.length);
        line.text += chunk.slice(from, Math.min(end, from + most));
      }
      line.length += end - at;
      if (lineFeed < 0) break;
      if (line.number >= offset) yield line;
      line = { number: line.number + 1, start: line.start + line.length + 1, length: 0, text: "" };
      at = lineFeed + 1;
    }
  }
  const lines = line.length > 0 ? line.number : line.number - 1;
  if (offset > lines) throw new ToolError(`The file has only ${count(lines, "line")}.`);
  if (line.length > 0) yield line;
}

/** A large file's text as a model is shown it, a chunk at a time. */
async function* streamMasked(
  real: string,
  path: string,
  fileAccess: FileAccess,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  // The end of a chunk waits for the next, since it may be the start of a secret or of a CRLF.
  const overlap = Math.max(1, ...fileAccess.secrets.map(({ length }) => length));
  let carriedOver = "";
  for await (const bytes of createReadStream(real, { signal, highWaterMark: 1024 * 1024 }) as AsyncIterable<Buffer>) {
    refuseBinary(bytes, path);
    const text = fileAccess.mask(withLineFeeds(carriedOver + decoder.decode(bytes, { stream: true })));
    carriedOver = text.slice(-overlap);
    yield text.slice(0, -overlap);
  }
  yield carriedOver + decoder.decode();
}
