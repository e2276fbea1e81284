import { expect, test } from "vitest";
import { imageRefusalIn } from "./image-refusals";
import { classifyFailure } from "./request-failure";

test.each([
  [400, "Invalid content type. image_url is only supported by certain models.", "no_images"],
  [400, "Failed to deserialize the JSON body: unknown variant `image_url`, expected `text`", "no_images"],
  [400, "messages[1].content must be a string", "no_images"],
  [400, "qwen3 is not a multimodal model", "no_images"],
  [400, "At most 0 image(s) may be provided in one request.", "no_images"],
  [404, "No endpoints found that support image input", "no_images"],
  [500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj", "no_images"],
  [400, "Too many images provided. This model supports up to 5 images", "too_many_images"],
  [400, "Could not process image", "bad_image"],
  [400, "Image dimensions 1x1 are too small", "bad_image"],
  [404, "The model `llama-vision` does not exist", null],
  [400, "The model `llama-3.2-90b-vision-preview` is no longer supported", "bad_image"],
  [400, "invalid message format", "bad_image"],
  [401, "Invalid key", null],
  [429, "Rate limit reached for input images per minute", null],
  [500, "Internal error", null],
])("%i %s", (statusCode, message, cause) => {
  expect(imageRefusalIn(classifyFailure({ statusCode, message }))).toBe(cause);
});
