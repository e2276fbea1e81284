import type { Sharp } from "sharp";
import { LIMITS } from "@/server/core/limits";
import { accept, errorText, refuse, type Result } from "@/server/core/refusal";

/** The raster formats that both browsers and `sharp` read. */
export const IMAGE_TYPES = new Set(["image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"]);

const LONGEST_SIDE: number = LIMITS.imageSideForModel;

/** Twenty of these, in base64, stay under the smallest limit on a whole request, which is Gemini's 20 MB. */
const MODEL_IMAGE_BYTES = 600_000;

/** A small file can claim a size that would take gigabytes to decode. */
const MOST_PIXELS = 120_000_000;

/** `forModel` is null if the image can go to any model as it is. */
export type CheckedImage = { width: number; height: number; forModel: Buffer | null };

/** Decodes a whole image, so that no provider is sent a broken one, and makes the copy that models get. */
export async function checkImage(name: string, bytes: Uint8Array): Promise<Result<CheckedImage>> {
  const { default: sharp } = await import("sharp");
  // Its cache would keep decoded images in memory.
  sharp.cache(false);
  try {
    const image = sharp(bytes, { limitInputPixels: MOST_PIXELS, failOn: "error", autoOrient: true });
    const { format, autoOrient: size, exif, xmp, space, pages = 1 } = await image.metadata();
    const scaled = await forAnyModel(image, format === "jpeg");
    const isPlain = (format === "png" || format === "jpeg") && space === "srgb" && pages === 1 && !exif && !xmp;
    const isSmall = Math.max(size.width, size.height) <= LONGEST_SIDE && bytes.length <= MODEL_IMAGE_BYTES;
    return accept({ width: size.width, height: size.height, forModel: isPlain && isSmall ? null : scaled });
  } catch (error) {
    const [reason = ""] = errorText(error).split("\n");
    return /pixel limit/.test(reason)
      ? refuse("too_large", `"${name}" is over the limit of ${MOST_PIXELS / 1e6} million pixels. Scale it down.`)
      : refuse("invalid_input", `"${name}" is an image that cannot be read. It may be damaged or cut short.`);
  }
}

/** PNG keeps the text of a screenshot sharp. A photograph, or whatever is too large as PNG, becomes JPEG. */
async function forAnyModel(image: Sharp, isPhotograph: boolean): Promise<Buffer> {
  const within = (side: number) => image.clone().resize(side, side, { fit: "inside", withoutEnlargement: true });
  const png = isPhotograph ? null : await within(LONGEST_SIDE).png().toBuffer();
  if (png && png.length <= MODEL_IMAGE_BYTES) return png;
  for (let side = LONGEST_SIDE; ; side = Math.floor(side * 0.75)) {
    const jpeg = await within(side).flatten({ background: "white" }).jpeg({ quality: 80 }).toBuffer();
    if (jpeg.length <= MODEL_IMAGE_BYTES) return jpeg;
  }
}

export type Format = { ext: string; mime: string };

/** What a file's first bytes say that it is. Plain text has no such mark. */
export async function formatOf(bytes: Uint8Array): Promise<Format | undefined> {
  const { fileTypeFromBuffer } = await import("file-type");
  // It reads no further than this, so that it never unpacks an archive.
  const found = await fileTypeFromBuffer(bytes.subarray(0, 4100)).catch(() => undefined);
  // A text can begin as an image does, with "GIF" or "BM", but lacks the zeros of an image's header.
  if (found?.mime.startsWith("image/") && !bytes.includes(0)) return undefined;
  // An animated PNG is a PNG to every reader.
  return found?.mime === "image/apng" ? { ext: "png", mime: "image/png" } : found;
}
