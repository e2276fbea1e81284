import type { Nodes, PhrasingContent, RootContent } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { toMarkdown } from "mdast-util-to-markdown";
import { entriesOf, type Entry, type Log } from "@/server/core/entries";
import { project } from "@/server/core/projections";
import { rootOf, type TaskState } from "@/server/core/state";
import { count, dollars } from "@/server/core/text";
import { nameOf, summaryOf } from "@/server/core/views";
import type { Store } from "@/server/store/store";

/** Past this length a reply is exported as a block of plain text, since parsing can be slow. */
const LONGEST_MARKDOWN = 50_000;

/** A task at a time, so that a large run is never in memory at once. Cut results are made whole. */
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
  yield `{"version":1,"rootId":${JSON.stringify(rootOf(top))},"tasks":[`;
  for await (const { task, log } of logsUnder(store, top)) {
    const whole = {
      ...(await store.task(task.id)),
      messages: [...log.messages.values()],
      questions: [...log.questions.values()],
      events: log.events,
    };
    yield `${task.id === top.id ? "" : ","}\n${JSON.stringify(whole)}`;
  }
  yield "\n]}\n";
}

export async function* exportMarkdown(store: Store, top: TaskState): AsyncGenerator<string> {
  for await (const { task, log } of logsUnder(store, top)) {
    const summary = summaryOf(task);
    const { inputTokens, outputTokens, costUsd } = task.usage;
    const facts = [
      task.id,
      summary.parentId && `under ${summary.parentId}`,
      task.agent,
      task.model,
      summary.status,
      count(inputTokens + outputTokens, "token"),
      costUsd !== null && dollars(costUsd),
    ];
    const children: RootContent[] = [
      { type: "heading", depth: 1, children: words(nameOf(summary)) },
      { type: "paragraph", children: words(facts.filter(Boolean).join(" · ")) },
      ...entriesOf(log, ({ name }) => name).flatMap(blocksOf),
      ...[...log.messages.values()]
        .filter(({ status }) => status === "queued")
        .flatMap((message) => blocksOf({ key: "", kind: "message", message })),
    ];
    yield `${toMarkdown({ type: "root", children }, { bullet: "-" })}\n`;
  }
}

const words = (value: string): PhrasingContent[] => [{ type: "text", value }];
const caption = (text: string): RootContent => ({
  type: "paragraph",
  children: [{ type: "strong", children: words(text) }],
});
const block = (value: string): RootContent => ({ type: "code", lang: "text", value });

function blocksOf(entry: Entry): RootContent[] {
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
      return [{ type: "heading", depth: 2, children: words(`Step ${entry.step}`) }];
    case "message": {
      const { author, status, step, text } = entry.message;
      return [
        caption(`Message from ${author.name}, ${status}${status === "delivered" ? ` in step ${step}` : ""}`),
        block(text),
      ];
    }
    case "notice":
      return entry.event.type === "history.compacted"
        ? [caption("Summary of the context"), block(entry.event.summary)]
        : [caption("Notice"), block(entry.event.notice)];
    case "reply":
      return [...(entry.reasoning ? [caption("Reasoning"), block(entry.reasoning)] : []), ...prose(entry.text)];
    case "call":
      return [
        caption(`Call to ${entry.part.tool}${entry.result ? `, ${entry.result.outcome}` : ""}`),
        block(entry.part.input),
        ...(entry.diff ? [block(entry.diff)] : []),
        ...(entry.result ? [block(entry.result.output)] : []),
      ];
    case "note":
      return [{ type: "paragraph", children: [{ type: "emphasis", children: words(entry.text) }] }];
  }
}

/** An agent's Markdown, with the same care as on the page: HTML stays text, no image loads, and only web addresses are links. */
function prose(text: string): RootContent[] {
  if (text.length > LONGEST_MARKDOWN) return [block(text)];
  const disarm = (node: Nodes, inline: boolean): Nodes => {
    if (node.type === "html") return inline ? { type: "text", value: node.value } : block(node.value);
    if (node.type === "image" || node.type === "imageReference")
      return { type: "text", value: `[image: ${node.alt ?? ""}]` };
    if ("url" in node && !/^https?:\/\//i.test(node.url)) node.url = "";
    if (!("children" in node)) return node;
    const within = inline || node.type === "paragraph" || node.type === "heading";
    return { ...node, children: node.children.map((child) => disarm(child, within)) } as Nodes;
  };
  return fromMarkdown(text).children.map((node) => disarm(node, false) as RootContent);
}
