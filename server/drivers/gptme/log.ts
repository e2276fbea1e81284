import { hash } from "node:crypto";
import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { parse, statOf } from "./files";

const Tokens = z.number().min(0).catch(0);

const Line = z.object({
  role: z.enum(["system", "user", "assistant"]),
  content: z.string(),
  timestamp: z.string().catch(""),
  hide: z.boolean().catch(false),
  call_id: z.string().optional().catch(undefined),
  metadata: z
    .object({
      cost: z.number().min(0).optional(),
      usage: z
        .object({
          input_tokens: Tokens,
          output_tokens: Tokens,
          cache_read_tokens: Tokens,
          cache_creation_tokens: Tokens,
        })
        .optional(),
    })
    .catch({}),
});

/** The last message read: where its line starts, and its digest. `latest` is the highest timestamp up to it. */
export type Cursor = { offset: number; digest: string; latest: string };

export type LoggedMessage = z.infer<typeof Line> & Pick<Cursor, "offset" | "digest">;

/**
 * The messages of `conversation.jsonl` that come after the cursor. That file is followed, since `events.jsonl`
 * lacks the opening messages, loses the rest at each checkpoint, and is absent in older releases.
 */
export async function readAfter(file: string, cursor: Cursor): Promise<LoggedMessage[]> {
  const [first, ...rest] = await readFrom(file, cursor.offset);
  if (first?.digest === cursor.digest) return rest;
  // An edit or an undo has rewritten the file.
  const all = await readFrom(file, 0);
  const last = all.findIndex(({ digest }) => digest === cursor.digest);
  const next = last >= 0 ? last + 1 : all.findIndex(({ timestamp }) => timestamp > cursor.latest);
  return next < 0 ? [] : all.slice(next);
}

export function cursorAt({ offset, digest, timestamp }: LoggedMessage, before?: Cursor): Cursor {
  return { offset, digest, latest: before && before.latest > timestamp ? before.latest : timestamp };
}

/**
 * Reads the messages from a byte offset on. A half-written line is skipped, and is read again later, since a cursor
 * only ever points at a whole message.
 */
export async function readFrom(file: string, start: number): Promise<LoggedMessage[]> {
  if (!statOf(file)?.isFile()) return [];
  const bytes = await buffer(createReadStream(file, { start }));
  const messages: LoggedMessage[] = [];
  for (let from = 0, to = 0; from < bytes.length; from = to + 1) {
    to = bytes.indexOf("\n", from);
    if (to < 0) to = bytes.length;
    const line = parse(Line, bytes.toString("utf8", from, to));
    if (line)
      messages.push({ ...line, offset: start + from, digest: hash("sha1", line.role + line.timestamp + line.content) });
  }
  return messages;
}
