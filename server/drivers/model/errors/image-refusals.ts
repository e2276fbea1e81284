import type { RefusalCause } from "@/server/core/attachments";
import type { RequestFailure } from "./request-failure";

/** As words of their own, since the name of a model or a tool may have one in it. */
const ABOUT_IMAGES =
  /(?<![\w-])(images?|image_url|input_image|vision|multi-?modal|mmproj)(?![\w-])|content.{0,40}(must|should) be a (valid )?string/i;

const TOO_MANY =
  /too many images|at most [1-9]\d* images?|number of images|up to [1-9]\d* images?|only (supports? )?one image/i;

/** The fault is in one image, so the model may well take another. */
const BAD_IMAGE =
  /could not (process|decode|load)|(unable|failed) to (process|decode|load)|dimension|pixels|too (small|large)|exceeds|corrupt|image (format|data|size)|valid image|unsupported image\b(?! input)|safety|policy/i;

/** Ollama and llama.cpp answer 500 when a model has no part that reads images. */
const CANNOT_SEE = /image input|mmproj|not (a )?multi-?modal|(support|missing).{0,30}(vision|image)/i;

/** What a provider has against the images of a request. Null if the failure is not about them. */
export function imageRefusalIn({ status = 0, message, busy, quotaExhausted }: RequestFailure): RefusalCause | null {
  if (busy || quotaExhausted || !ABOUT_IMAGES.test(message)) return null;
  if (TOO_MANY.test(message)) return "too_many_images";
  const isRefusal = [400, 415, 422].includes(status);
  if (BAD_IMAGE.test(message)) return isRefusal || status === 500 ? "bad_image" : null;
  return isRefusal || CANNOT_SEE.test(message) ? "no_images" : null;
}
