import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Attachment, AttachmentsPort } from "@/server/core/attachments";
import type { CallResult } from "@/server/core/commands";
import { LIMITS } from "@/server/core/limits";
import { isTooDeep, TOO_DEEP } from "@/server/core/nesting";
import { describeImage } from "@/server/tools/image-result";

type ImageBlock = { base64: string; mimeType: string };

const mimeType = z.string().startsWith("image/");

/** A block of a result, as text or as an image. */
const Block = z
  .union([
    z.object({ text: z.string() }).transform(({ text }) => text),
    z.object({ resource: z.object({ text: z.string() }) }).transform(({ resource }) => resource.text),
    z
      .object({ data: z.string(), mimeType })
      .transform((image): ImageBlock => ({ base64: image.data, mimeType: image.mimeType })),
    z
      .object({ resource: z.object({ blob: z.string(), mimeType }) })
      .transform(({ resource }): ImageBlock => ({ base64: resource.blob, mimeType: resource.mimeType })),
    z.object({ name: z.string(), uri: z.string() }).transform(({ name, uri }) => `${name}: ${uri}`),
    z.object({ type: z.string() }).transform(({ type }) => `[${type} content, which is not shown]`),
  ])
  .catch("[content that could not be read]");

const ToolResult = z.object({
  content: z.preprocess((content) => [content ?? []].flat(), z.array(Block)),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().catch(false),
});

/** A result's text and images, then its structured content unless the text already says the same. */
export async function readResult(reply: unknown, port: AttachmentsPort): Promise<CallResult> {
  const { content, structuredContent: data, isError } = ToolResult.parse(reply);
  const texts: string[] = [];
  const attachments: Attachment[] = [];
  for (const block of content)
    texts.push(typeof block === "string" ? block : await keepImage(block, attachments, port));
  if (isTooDeep(data)) texts.push(`[The structured content is not shown, since it ${TOO_DEEP}.]`);
  else if (data !== undefined && data !== null && !repeats(texts, data)) texts.push(JSON.stringify(data));
  return {
    outcome: isError ? "error" : "ok",
    output: texts.filter(Boolean).join("\n"),
    ...(attachments.length > 0 && { attachments }),
  };
}

/** Stores an image and adds it to `kept`. It returns the words that stand for the image, or say why there is none. */
async function keepImage(block: ImageBlock, kept: Attachment[], port: AttachmentsPort): Promise<string> {
  if (kept.length >= LIMITS.attachments)
    return `[An image is not shown, since a result may have ${LIMITS.attachments}.]`;
  const extension = /^image\/(\w{1,8})/.exec(block.mimeType)?.[1] ?? "png";
  const bytes = Buffer.from(block.base64, "base64");
  const added = await port.addImage(`image-${kept.length + 1}.${extension}`, bytes);
  if (added.error) return `[An image is not shown: ${added.error.message}]`;
  kept.push(added.value);
  return `[${describeImage(added.value, bytes)}]`;
}

function repeats(texts: string[], data: unknown): boolean {
  const values = texts.map(jsonIn);
  // Python's servers put any other value under "result", and give a list as one block for each item.
  const forms = [texts, values, ...texts, ...values].map((result) => ({ result }));
  return [...values, ...forms].some((form) => isDeepStrictEqual(form, data));
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
