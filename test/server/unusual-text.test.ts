import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { SearchHit } from "@/server/core/reports";
import { checkInvariants } from "@/test/support/invariants";
import { TOKEN } from "@/test/support/process";
import { ask } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig();

test.each([
  ["NUL", "a\0b"],
  ["a lone surrogate", "a\uD83Db"],
  ["line separators", "a\u2028b\u2029c\u0085d"],
  ["right-to-left", "שלום \u202Eabc"],
  ["terminal escapes", "\u001B[2J\u001B]0;title\u0007"],
  ["quotes and patterns", `'"; $& \\ %_ \`x\` {{y}}`],
  ["a very long line", "long".repeat(900)],
])("%s passes through every path, and is stored whole", async (_, odd) => {
  const marked = (where: string) => `<${where} ${odd}>`;
  const tool = rig.lab.gate(marked("result"));
  tool.open();
  const write: [string, object] = ["write_file", { path: `${rig.plan().key}.txt`, content: marked("file") }];
  const child = rig.plan([
    {
      text: marked("reply"),
      calls: [tool.call, ask(marked("question")), ["report_progress", { message: marked("progress") }]],
    },
    { calls: [write] },
    { calls: [ask("More?")] },
  ]);
  const root = rig.plan([
    { calls: [child.spawn("sync", { description: child.prompt + marked("job") })] },
    { text: marked("end") },
  ]);
  await rig.ok("POST", "/tasks", { agent: "worker", prompt: root.prompt + marked("prompt") });

  expect((await child.question()).text).toBe(marked("question"));
  await child.send(marked("message"));
  await child.answer({ text: marked("answer") });
  await child.answer({ decision: "allow" });
  await child.question();
  await child.control("cancel", { reason: marked("reason") });
  expect(await root.reach("completed")).toMatchObject({
    prompt: root.prompt + marked("prompt"),
    result: marked("end"),
  });
  expect([(await child.messages())[0]?.text, (await child.questions())[0]?.answer?.text]).toEqual([
    marked("message"),
    marked("answer"),
  ]);

  // Providers refuse a lone surrogate, and no file can contain one, so there alone it is replaced.
  const childRead = await child.request(3);
  const rootRead = await root.last();
  for (const where of ["job", "result", "answer", "message"])
    expect(childRead.count(marked(where).toWellFormed()), where).toBe(1);
  for (const where of ["prompt", "message", "answer", "reason"])
    expect(rootRead.count(marked(where).toWellFormed()), where).toBe(1);
  expect(readFileSync(join(rig.folder, (write[1] as { path: string }).path), "utf8")).toBe(
    marked("file").toWellFormed(),
  );

  const query = encodeURIComponent(`progress ${odd.slice(0, 50).toWellFormed()}`);
  expect((await rig.list<SearchHit>(`/search?q=${query}`)).map(({ taskId }) => taskId)).toContain(await child.id());
  for (const path of ["/timeline", "/transcript", "/requests/2", "/export?format=json", "/export?format=markdown"]) {
    const response = await fetch(`${rig.server.url}/api${await root.path(path)}`, {
      headers: { authorization: `Bearer ${TOKEN}` },
    });
    expect([response.status, (await response.text()).length > 100], path).toEqual([200, true]);
  }
  if (odd.isWellFormed()) await checkInvariants(rig, await root.id());
});
