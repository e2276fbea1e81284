import type { AttachOptions } from "tiller-client";

/** What each of the three agents is given. With `attach` null, it runs as it would without Tiller. */
export type Job = {
  prompt: string;
  modelUrl: string;
  attach: Omit<AttachOptions, "prompt"> | null;
  tools: Record<string, (input: Record<string, string>, signal?: AbortSignal) => Promise<string>>;
};

export const ANY_INPUT = { type: "object", properties: {}, additionalProperties: true } as const;
