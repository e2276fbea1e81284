import { hash } from "node:crypto";
import type { Attachment } from "@/server/core/attachments";

/** The words for an image in a call's result. The digest tells one screenshot from the next, also to the repetition watcher. */
export const describeImage = ({ name, width, height }: Attachment, bytes: Uint8Array): string =>
  `${name}: an image of ${width} by ${height} pixels, with the digest ${hash("sha256", bytes).slice(0, 8)}`;
