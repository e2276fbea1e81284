import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { Option } from "commander";
import type { Attachment, Tiller } from "tiller-client";
import { LIMITS } from "@/server/core/limits";
import { errorText } from "@/server/core/refusal";
import { repeated } from "./input";

export const attachOption = () =>
  new Option("--attach <file>", "an image or a text file to send with it. Repeat it for more").argParser(repeated);

async function read(path: string): Promise<{ name: string; bytes: Buffer }> {
  try {
    // A pipe has no size until it has been read, and the server then checks it.
    if ((await stat(path)).size > LIMITS.attachmentBytes)
      throw new Error(`It is over the limit of ${LIMITS.attachmentBytes / 2 ** 20} MiB.`);
    return { name: basename(path), bytes: await readFile(path) };
  } catch (cause) {
    throw new Error(`${path} cannot be attached. ${errorText(cause)}`, { cause });
  }
}

/** Uploads files, and gives their ids. One that equals an `earlier` attachment keeps its id, so that a repeat matches. */
export async function upload(tiller: Tiller, paths: string[] = [], earlier: Attachment[] = []) {
  if (paths.length === 0) return undefined;
  if (paths.length > LIMITS.attachments) throw new Error(`At most ${LIMITS.attachments} files can be attached.`);
  const ids: string[] = [];
  for (const [index, { name, bytes }] of (await Promise.all(paths.map(read))).entries()) {
    const known = earlier[index];
    const isSame = known && bytes.equals(await tiller.download(known.id));
    ids.push(isSame ? known.id : (await tiller.upload(name, bytes)).id);
  }
  return ids;
}
