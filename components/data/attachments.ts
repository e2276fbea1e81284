import { skipToken, useQuery } from "@tanstack/react-query";
import { attachmentUrl, type Attachment } from "@/server/core/attachments";
import { Refusal } from "@/server/core/shapes";
import { ApiError, request, UnreachableError } from "./http";

const PREVIEW_LENGTH = 100_000;

/** The start of a text file. The rest is not loaded. */
async function startOf(attachment: Attachment, signal: AbortSignal): Promise<{ text: string; cut: boolean }> {
  const response = await fetch(attachmentUrl(attachment), { signal }).catch(() => null);
  if (!response?.ok || !response.body) {
    const refusal = Refusal.safeParse(await response?.json().catch(() => null)).data;
    throw refusal ? new ApiError(refusal.error) : new UnreachableError();
  }
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    text += piece.value;
    if (text.length > PREVIEW_LENGTH) await reader.cancel();
  }
  return { text: text.slice(0, PREVIEW_LENGTH), cut: text.length > PREVIEW_LENGTH };
}

export const useTextPreview = (attachment: Attachment) =>
  useQuery({ queryKey: ["attachment", attachment.id], queryFn: ({ signal }) => startOf(attachment, signal) });

/** False only if the model is known to take none. */
export const useTakesImages = (model: string | undefined): boolean =>
  useQuery({
    queryKey: ["model abilities", model],
    queryFn: model ? ({ signal }) => request("GET /model-abilities", { query: { model }, signal }) : skipToken,
    staleTime: 0,
  }).data?.takesImages ?? true;
