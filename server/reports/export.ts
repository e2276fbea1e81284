import { setImmediate as letOthersRun } from "node:timers/promises";
import type { Nodes, PhrasingContent, RootContent } from "mdast";
import { gfmFromMarkdown, gfmToMarkdown } from "mdast-util-gfm";
import { toMarkdown } from "mdast-util-to-markdown";
import { gfm } from "micromark-extension-gfm";
import { isImage, type Attachment } from "@/server/core/attachments";
import { entriesOf, type Entry, type Log, type RewindEntry } from "@/server/core/entries";
import { isInSpans } from "@/server/core/lineage";
import { parseIfSafe } from "@/server/core/markdown-guard";
import { attachmentsIn, fullText } from "@/server/core/message-content";
import { jsonLine, plainText } from "@/server/core/plain-text";
import { project } from "@/server/core/projections";
import { rewindInWords, saidIn } from "@/server/core/rewind-entries";
import type { Said } from "@/server/core/rewinds";
import type { Message } from "@/server/core/shapes";
import { rootOf, type TaskState } from "@/server/core/state";
import { count, dollars } from "@/server/core/text";
import { nameOf, summaryOf } from "@/server/core/views";
import { storedText } from "@/server/store/attachments";
import type { Store } from "@/server/store/store";

/** A longer note is exported as a block, since escaping takes quadratic time. */
const LONGEST_NOTE = 2000;

// GitHub's Markdown, as on the page. Tables are not padded, since one wide cell would lengthen every row.
const READING = { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] };
const WRITING = { bullet: "-" as const, extensions: [gfmToMarkdown({ tablePipeAlign: false })] };

/** Reads one task at a time, so that a large run is never in memory at once. A result that was cut is loaded whole. */
async function* logsUnder(store: Store, top: TaskState): AsyncGenerator<{ task: TaskState; log: Log }> {
  for (const task of await store.subtree(top)) {
    const log: Log = {
      taskId: task.id,
      events: await store.events(task.id, 0, task.seq),
      messages: new Map(),
      questions: new Map(),
    };
    for (const event of log.events) {
      project(task.id, log, event);
      if (event.type === "call.finished" && event.cut)
        event.output = (await store.output(task.id, event.seq)) ?? event.output;
    }
    yield { task, log };
  }
}

export async function* exportJson(store: Store, top: TaskState): AsyncGenerator<string> {
  const attachments = new Map<string, Attachment>();
  yield `{"version":1,"rootId":${JSON.stringify(rootOf(top))},"tasks":[`;
  for await (const { task, log } of logsUnder(store, top)) {
    for (const attachment of log.events.flatMap(attachmentsIn)) attachments.set(attachment.id, attachment);
    const whole = {
      ...(await store.task(task.id)),
      messages: [...log.messages.values()],
      questions: [...log.questions.values()],
      events: log.events,
    };
    yield `${task.id === top.id ? "" : ","}\n${jsonLine(whole)}`;
  }
  yield '\n],"attachments":[';
  for (const [index, attachment] of [...attachments.values()].entries()) {
    const base64 = (await store.attachments.bytes(attachment.id))?.toString("base64") ?? null;
    yield `${index === 0 ? "" : ","}\n${jsonLine({ ...attachment, base64 })}`;
  }
  yield "\n]}\n";
}

export async function* exportMarkdown(store: Store, top: TaskState): AsyncGenerator<string> {
  for await (const { task, log } of logsUnder(store, top)) {
    const summary = summaryOf(task);
    const { inputTokens, outputTokens, costUsd, estimated } = task.usage;
    const facts = [
      task.id,
      summary.parentId && `under ${summary.parentId}`,
      summary.forkedFrom && `forked from step ${summary.forkedFrom.step} of ${summary.forkedFrom.taskId}`,
      task.agent,
      task.model,
      summary.status,
      count(inputTokens + outputTokens, "token"),
      costUsd !== null && dollars(costUsd),
      estimated && "partly estimated",
    ];
    yield markdownOf([
      { type: "heading", depth: 1, children: words(nameOf(summary)) },
      { type: "paragraph", children: words(facts.filter(Boolean).join(" · ")) },
    ]);
    const queued = [...log.messages.values()]
      .filter(({ status }) => status === "queued")
      .map((message): Entry => ({ key: "", kind: "message", message }));
    for (const entry of [...entriesOf(log, ({ name }) => name), ...queued]) {
      const blocks = blocksOf(entry, task, log);
      if (blocks.length > 0) yield markdownOf(blocks);
      for (const attachment of attachmentsOf(entry)) yield markdownOf(await attachmentBlocks(store, attachment));
      if (entry.kind === "reply") await letOthersRun();
    }
  }
}

/** Control characters are removed again from the output, since parsing turns an entity such as `&#x202E;` into one. */
const markdownOf = (children: RootContent[]): string =>
  `${plainText(toMarkdown({ type: "root", children }, WRITING))}\n`;

const words = (value: string): PhrasingContent[] => [{ type: "text", value: plainText(value) }];
const caption = (text: string): RootContent => ({
  type: "paragraph",
  children: [{ type: "strong", children: words(text) }],
});
const heading = (text: string): RootContent => ({ type: "heading", depth: 2, children: words(text) });
const block = (value: string): RootContent => ({ type: "code", lang: "text", value: plainText(value) });

function blocksOf(entry: Entry, task: TaskState, log: Log): RootContent[] {
  switch (entry.kind) {
    case "prompt":
      return [caption(`Prompt from ${entry.event.by.name}`), block(entry.event.prompt)];
    case "input":
      return [caption("Told outside Tiller"), block(entry.event.text)];
    case "plan":
      return [caption("Plan"), block(entry.event.entries.map(({ status, text }) => `${status}: ${text}`).join("\n"))];
    case "child":
      return [caption(`Started the subagent ${entry.id}`)];
    case "step":
      return [heading(`Step ${entry.step}${isInSpans(task.undoneSteps, entry.step) ? " (undone)" : ""}`)];
    case "rewind":
      return rewindBlocks(entry, log);
    case "message":
      return [caption(messageCaption(entry.message)), block(fullText(entry.message))];
    case "notice":
      return entry.event.type === "history.compacted"
        ? [caption("Summary of the context"), block(entry.event.summary)]
        : [caption("Notice"), block(entry.event.notice)];
    case "reply":
      return [
        ...(entry.reasoning ? [caption("Reasoning"), block(entry.reasoning)] : []),
        ...(entry.earlierResult ? [caption("An earlier result, given before the agent was told more")] : []),
        ...prose(entry.text),
      ];
    case "call":
      return [
        caption(`Call to ${entry.part.tool}${entry.result ? `, ${entry.result.outcome}` : ""}`),
        block(entry.part.input),
        ...(entry.diff ? [block(entry.diff)] : []),
        ...(entry.result ? [block(entry.result.output)] : []),
      ];
    case "note": {
      const output = entry.output ? [block(entry.output)] : [];
      if (entry.text.length > LONGEST_NOTE) return [block(entry.text), ...output];
      return [{ type: "paragraph", children: [{ type: "emphasis", children: words(entry.text) }] }, ...output];
    }
  }
}

function attachmentsOf(entry: Entry): Attachment[] {
  if (entry.kind === "message") return entry.message.attachments;
  if (entry.kind === "call") return entry.result?.attachments ?? [];
  return entry.kind === "prompt" ? attachmentsIn(entry.event) : [];
}

/** An image is in the document itself, so that opening the export loads nothing. */
async function attachmentBlocks(store: Store, attachment: Attachment): Promise<RootContent[]> {
  const { id, name, mediaType } = attachment;
  const bytes = await store.attachments.bytes(id);
  if (!bytes) return [caption(`Attachment ${name}, which is no longer stored`)];
  if (!isImage(attachment)) return [caption(`Attachment ${name}`), block(storedText(bytes))];
  const url = `data:${mediaType};base64,${bytes.toString("base64")}`;
  return [caption(`Attachment ${name}`), { type: "paragraph", children: [{ type: "image", url, alt: name }] }];
}

function rewindBlocks(entry: RewindEntry, log: Log): RootContent[] {
  const { kept, dropped } = saidIn(entry, log);
  const listed = (fate: string, all: Said[]) =>
    all.flatMap(({ question, author, text }) => [
      caption(`${fate}: ${question === null ? "a message" : "an answer"} from ${author.name}`),
      block(text),
    ]);
  return [heading(rewindInWords(entry, ({ name }) => name)), ...listed("Kept", kept), ...listed("Dropped", dropped)];
}

function messageCaption({ author, status, step, hurriedBy, withdrawnBy, answerTo }: Message): string {
  const receipt = `${status}${status === "delivered" ? ` in step ${step}` : ""}${withdrawnBy ? ` by ${withdrawnBy.name}` : ""}`;
  return [
    `Message from ${author.name}`,
    hurriedBy && `sent now by ${hurriedBy.name}`,
    answerTo ? "used as the answer to a question" : receipt,
  ]
    .filter(Boolean)
    .join(", ");
}

/** An agent's Markdown, with the same care as on the page: HTML stays text, no image loads, and only web addresses are links. */
function prose(text: string): RootContent[] {
  const tree = parseIfSafe(plainText(text), READING);
  if (!tree) return [block(text)];
  const disarm = (node: Nodes, inline: boolean): Nodes => {
    if (node.type === "html") return inline ? { type: "text", value: node.value } : block(node.value);
    if (node.type === "image" || node.type === "imageReference")
      return { type: "text", value: `[image: ${node.alt ?? ""}]` };
    // The parser makes a link of a bare email address.
    if (
      node.type === "link" &&
      node.url.startsWith("mailto:") &&
      node.children[0]?.type === "text" &&
      node.url === `mailto:${node.children[0].value}`
    )
      return node.children[0];
    if ("url" in node && !/^https?:\/\//i.test(node.url)) node.url = "";
    if (!("children" in node)) return node;
    const within = inline || ["paragraph", "heading", "tableCell"].includes(node.type);
    return { ...node, children: node.children.map((child) => disarm(child, within)) } as Nodes;
  };
  return tree.children.map((node) => disarm(node, false) as RootContent);
}
