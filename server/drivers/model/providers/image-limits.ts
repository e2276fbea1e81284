import type { Provider } from "@/server/config/providers";

/** Families that have never taken images. Any other model is sent them, until its provider refuses. */
const TEXT_ONLY = /(^|\/)(gpt-3\.5|gpt-4$|gpt-oss|o[13]-mini|codestral|deepseek-(r1|coder)|llama-?3\.[13])/i;

/** The vendors that take fewer images in one request than Tiller would send. */
const MOST_BY_TYPE: Partial<Record<Provider["type"], number>> = { groq: 5, mistral: 8 };

/** The most images that a model takes in one request. Undefined if no limit is known. */
export const maxImagesOf = (provider: Provider, id: string): number | undefined =>
  provider.maxImages ?? (TEXT_ONLY.test(id) ? 0 : MOST_BY_TYPE[provider.type]);
