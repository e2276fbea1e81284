import type { RefusalCause } from "@/server/core/attachments";
import type { RequestFailure } from "./request-failure";

/** As words of their own, since the name of a model or a tool may have one in it. */
const ABOUT_IMAGES = /(?<![\w-])(images?|image_url|input_image|vision|multi-?modal|mmproj)(?![\w-])/i;

const TOO_MANY =
  /too many images|(at most|up to|more than|maximum of) [1-9]\d* images?|number of images|only (supports? )?one image/i;

/** The fault is in one image, so the model may well take another. */
const BAD_IMAGE =
  /(could not|unable to|failed to) (process|decode|load)|dimension|pixels|too (small|large)|corrupt|image (format|data|size)|valid image|unsupported image\b(?! input)/i;

const CANNOT_SEE = /support|unknown variant|not (a )?multi-?modal|at most 0|missing data|not enabled|text-only/i;

const TEXT_ONLY_FORMAT = /content.{0,40}(must|should) be a (valid )?string/i;

/**
 * What a provider may have against the images of a request, or null if they cannot be the cause. Some providers say
 * only that the request is invalid, so any such refusal counts as `bad_image`, and the request is tried without them.
 */
export function imageRefusalIn({ status = 0, message, busy, quotaExhausted }: RequestFailure): RefusalCause | null {
  if (busy || quotaExhausted) return null;
  if (TEXT_ONLY_FORMAT.test(message)) return "no_images";
  // The status does not tell: Ollama and llama.cpp answer 500, and OpenRouter 404.
  if (ABOUT_IMAGES.test(message)) {
    if (TOO_MANY.test(message)) return "too_many_images";
    if (BAD_IMAGE.test(message)) return "bad_image";
    if (CANNOT_SEE.test(message)) return "no_images";
  }
  return [400, 415, 422].includes(status) ? "bad_image" : null;
}
