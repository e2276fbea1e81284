import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { Option } from "commander";
import type { Attachment, Task, Tiller } from "tiller-client";
import { isImage, namesOf } from "@/server/core/attachments";
import { LIMITS, OVER_ATTACHMENT_LIMIT } from "@/server/core/limits";
import { errorText } from "@/server/core/refusal";
import { repeated } from "./input";
import { note } from "./output";

export const attachOption = () =>
  new Option("--attach <file>", "an image or a text file to send with it. Repeat it for more").argParser(repeated);

async function read(path: string): Promise<{ name: string; bytes: Buffer }> {
  try {
    // A pipe has no size until it has been read, and the server then checks it.
    if ((await stat(path)).size > LIMITS.attachmentBytes) throw new Error(`It is ${OVER_ATTACHMENT_LIMIT}.`);
    return { name: basename(path), bytes: await readFile(path) };
  } catch (cause) {
    throw new Error(`${path} cannot be attached. ${errorText(cause)}`, { cause });
  }
}

/** Uploads files. One that is stored as an `earlier` attachment was is given as that one, so that a repeat matches. */
export async function upload(tiller: Tiller, paths: string[] = [], earlier: Attachment[] = []): Promise<Attachment[]> {
  if (paths.length > LIMITS.attachments) throw new Error(`At most ${LIMITS.attachments} files can be attached.`);
  const attachments: Attachment[] = [];
  for (const [index, { name, bytes }] of (await Promise.all(paths.map(read))).entries()) {
    const added = await tiller.upload(name, bytes);
    const known = earlier[index];
    const isSame = known && Buffer.compare(await tiller.download(added.id), await tiller.download(known.id)) === 0;
    attachments.push(isSame ? known : added);
  }
  return attachments;
}

export const idsOf = (attachments: Attachment[]): string[] => attachments.map(({ id }) => id);

/** For a command that returns before the model has replied, and so before the task's own warning. */
export function warnOfUnseenImages({ takesImages, external, agent, model }: Task, attachments: Attachment[]): void {
  const images = attachments.filter(isImage);
  if (images.length > 0 && !takesImages)
    note(`tiller: ${external ? agent : model} takes no images, so it gets a note in place of ${namesOf(images)}.`);
}
