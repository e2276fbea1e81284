// The least that a durable runner can do: make the request, parse the stream, and commit once a step.
import { join } from "node:path";
import Database from "better-sqlite3";
import { createParser } from "eventsource-parser";
import { request } from "undici";

export type FloorOrder = { url: string; prompts: string[] };

type Chunk = { choices: { delta: { content?: string; tool_calls?: unknown[] } }[] };

const db = new Database(join(process.argv[2] ?? "", "floor.db"));
db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE step (data TEXT)");
const insert = db.prepare("INSERT INTO step VALUES (?)");

async function runTask(url: string, prompt: string): Promise<void> {
  const messages = [{ role: "user", content: prompt }];
  for (let called = true; called;) {
    let content = "";
    called = false;
    const parser = createParser({
      onEvent({ data }) {
        const delta = (JSON.parse(data) as Chunk).choices[0]?.delta;
        content += delta?.content ?? "";
        called ||= delta?.tool_calls !== undefined;
      },
    });
    const { body } = await request(url, { method: "POST", body: JSON.stringify({ messages }) });
    for await (const bytes of body) parser.feed(String(bytes));
    messages.push({ role: "assistant", content }, { role: "tool", content: "Noted." });
    insert.run(content);
  }
}

process.on(
  "message",
  ({ url, prompts }: FloorOrder) =>
    void Promise.all(prompts.map((prompt) => runTask(url, prompt))).then(() => process.send?.("done")),
);
