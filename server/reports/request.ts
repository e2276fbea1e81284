import { isImage, type Attachment, type AttachmentsPort } from "@/server/core/attachments";
import type { TaskEvent } from "@/server/core/events";
import { requestEventOf } from "@/server/core/lineage";
import { accept, refuse, type Result } from "@/server/core/refusal";
import type { SentRequest } from "@/server/core/reports";
import { cutMiddle } from "@/server/core/text";
import { History } from "@/server/drivers/model/history/history";
import type { Store } from "@/server/store/store";

const PART_CHARACTERS = 4000;
const LATEST_PARTS = 200;

/** A refusal of its attachments has the request made again, with no other event before it. */
function endOfRequest(events: TaskEvent[], step: number): number | undefined {
  const made = requestEventOf(events, step)?.seq;
  return events.slice(made).findLast(({ type }) => type === "attachments.refused")?.seq ?? made;
}

/** Rebuilds a step's last request with the code that built it, from the log as it stood. */
export async function readRequest(
  store: Store,
  attachments: AttachmentsPort,
  taskId: string,
  step: number,
): Promise<Result<SentRequest>> {
  const start = await store.seqOfStep(taskId, step);
  const next = await store.seqOfStep(taskId, step + 1);
  if (start === null) return refuse("not_found", `The task has no step ${step}.`);
  if ((await store.state(taskId))?.external)
    return refuse("unsupported", "This agent makes its own requests, so Tiller has none to show.");
  const events = await store.events(taskId, 0, next === null ? undefined : next - 1);
  const history = new History(events.slice(0, endOfRequest(events, step)));

  // The line before each image names it, and its bytes are not shown.
  const read = async (attachment: Attachment) =>
    isImage(attachment)
      ? { type: "image" as const, mediaType: attachment.mediaType, base64: "" }
      : attachments.read(attachment);
  const prompt = await history.prompt({ read });
  const added = prompt.findLastIndex(({ role }) => role !== "user");
  const parts = prompt.flatMap(({ role, content }, index) => {
    const shown = (text: string) => (index > added ? text : cutMiddle(text, PART_CHARACTERS));
    if (typeof content === "string") return [{ role, text: content }];
    return content.flatMap((part): SentRequest["parts"] => {
      if (part.type === "text" || part.type === "reasoning")
        return [{ role: part.type === "text" ? role : part.type, text: shown(part.text) }];
      if (part.type === "tool-call")
        return [{ role: `call to ${part.toolName}`, text: shown(JSON.stringify(part.input)) }];
      if (part.type !== "tool-result" || !("value" in part.output)) return [];
      const { output } = part;
      const value =
        output.type === "content" ? output.value.find((piece) => piece.type === "text")?.text : output.value;
      return typeof value === "string" ? [{ role: "result", text: shown(value) }] : [];
    });
  });
  const omitted = parts.splice(2, Math.max(0, parts.length - 2 - LATEST_PARTS)).length;
  return accept({ tools: history.offered, omitted, parts });
}
