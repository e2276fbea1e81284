// The least that a durable runner can do: make the request, parse the stream, and commit once a step.
import Database from "better-sqlite3";
import { createParser } from "eventsource-parser";
import { request } from "undici";
import { file, serve, url } from "./serve.js";

const db = new Database(file);
db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE step (data TEXT)");
const insert = db.prepare("INSERT INTO step VALUES (?)");

serve(async (prompt) => {
  const messages = [{ role: "user", content: prompt }];
  while (true) {
    let content = "";
    let called = false;
    const parser = createParser({
      onEvent({ data }) {
        const delta = JSON.parse(data).choices[0]?.delta;
        content += delta?.content ?? "";
        called ||= delta?.tool_calls !== undefined;
      },
    });
    const { body } = await request(url, { method: "POST", body: JSON.stringify({ messages }) });
    for await (const bytes of body) parser.feed(String(bytes));
    insert.run(content);
    if (!called) return content.length;
    messages.push({ role: "assistant", content }, { role: "tool", content: "Noted." });
  }
});
