import { once } from "node:events";
import { request, type IncomingMessage } from "node:http";
import { Tiller } from "tiller-client";
import { expect, test } from "vitest";
import type { Message } from "@/server/core/shapes";
import { BareAgent } from "@/test/support/attached";
import { download, plainImage, png, tryUpload, upload } from "@/test/support/attachments";
import { until } from "@/test/support/gate";
import { TOKEN } from "@/test/support/process";
import { ask } from "@/test/support/rig";
import { builtInOwner, join } from "@/test/support/team";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({ fakeClock: true });

const statusOf = async (...given: Parameters<typeof download>) => (await download(...given)).status;

test("a file's bytes decide its type, and it is never served as a page", async () => {
  const page = '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>';
  const text = await tryUpload(rig, 'C:\\shots/"é"\r\n[Tiller: x].png', page);
  expect(text).toMatchObject({ status: 201, body: { name: "'é'  (Tiller: x).png", mediaType: "text/plain" } });
  const served = await download(rig, text.body.id);
  expect(Object.fromEntries(served.headers)).toMatchObject({
    "content-type": "text/plain; charset=utf-8",
    "content-disposition": expect.stringMatching(/^attachment; filename="[\w .()]+"; filename\*=UTF-8''%27%C3%A9/),
    "content-security-policy": expect.stringContaining("sandbox"),
    "x-content-type-options": "nosniff",
  });
  expect(await served.text()).toBe(page);
  expect((await tryUpload(rig, "cars.csv", "BMW;Coupé\r\n")).body.mediaType).toBe("text/plain");
  expect(await tryUpload(rig, "cars.csv", Buffer.from("BMW;Coupé\r\n", "latin1"))).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining("not UTF-8") } },
  });

  const client = new Tiller({ url: rig.server.url, token: TOKEN });
  for (const format of ["png", "jpeg", "gif", "webp", "avif"] as const) {
    const bytes = await plainImage(30, 20).toFormat(format).toBuffer();
    const image = await client.upload("page.html", bytes);
    expect(image).toMatchObject({ mediaType: `image/${format}`, bytes: bytes.length, width: 30, height: 20 });
    expect(bytes.equals(await client.download(image.id))).toBe(true);
  }
});

test("what cannot be attached is refused with its reason, and a file past the limit before it is read", async () => {
  const reasonFor = async (bytes: string | Uint8Array) => (await tryUpload(rig, "a", bytes)).body.error?.message;
  expect(await reasonFor("")).toBe('"a" is empty.');
  expect(await reasonFor("%PDF-1.4\n1 0 obj\n")).toMatch(/is a PDF file\. Attach an image/);
  expect(await reasonFor(await plainImage(9).tiff().toBuffer())).toMatch(/is a TIF image\. Save it as PNG/);
  expect(await reasonFor((await plainImage(900, 900).png().toBuffer()).subarray(0, 300))).toMatch(/damaged or cut/);

  const headers = { ...builtInOwner(rig).headers, "content-length": 20 * 1024 * 1024 + 1 };
  const sending = request(`${rig.server.url}/api/attachments?name=a`, { method: "POST", headers });
  sending.on("error", () => {}).flushHeaders();
  const [response] = (await once(sending, "response")) as [IncomingMessage];
  sending.destroy();
  expect(response.statusCode).toBe(413);

  const id = await upload(rig, "a.txt", "A.");
  const start = (attachments: string[]) =>
    rig.refusal("POST", "/tasks", { agent: "worker", prompt: "Go.", attachments });
  expect([await start(["absent"]), await start(Array.from({ length: 11 }, () => id))]).toEqual([
    "400 invalid_input",
    "400 invalid_input",
  ]);
  const agent = await new BareAgent(rig).register();
  expect(await agent.task.refused("messages", { attachments: [id] })).toMatchObject({ code: "unsupported" });
});

test("a message keeps its attachments through a repeat, an edit, a standing copy and its use as an answer", async () => {
  const [rules, log] = [await upload(rig, "rules.md", "Use tabs."), await upload(rig, "b.log", "Error 17.")];
  const child = rig.plan();
  const task = await rig.start([{ calls: [ask("Which error?")] }, { calls: [child.spawn("sync")] }]);
  const question = await task.question();
  const path = await task.path("/messages");
  const send = (body: object) => rig.api("POST", path, body);
  await send({ text: "Always.", attachments: [rules], standing: true });
  const statuses = [
    await send({ id: "m", text: "This.", attachments: [log] }),
    await send({ id: "m", text: "This.", attachments: [log] }),
    await send({ id: "m", text: "This.", attachments: [rules] }),
  ].map(({ status }) => status);
  expect(statuses).toEqual([202, 200, 409]);
  expect(await rig.ok<Message>("PATCH", `${path}/m`, { text: "" })).toMatchObject({ attachments: [{ id: log }] });
  await rig.ok("POST", `/questions/${question.id}/answer`, { messageId: "m" });

  const last = await task.last();
  expect([last.count("Error 17."), last.count("Use tabs."), (await child.last()).count("Use tabs.")]).toEqual([
    1, 1, 1,
  ]);
});

test("an attachment is seen by its uploader and by those who see a run that has it, and goes with its last run", async () => {
  const [starter, other] = [await join(rig, "Starter", "operator"), await join(rig, "Other", "operator")];
  const people = [starter, other, builtInOwner(rig)];
  const id = await upload(rig, "secret.png", await png(11), starter);
  const whoSees = () => Promise.all(people.map((person) => statusOf(rig, id, person)));
  const reuse = () => other.status("POST", "/tasks", { agent: "worker", prompt: "Go.", attachments: [id] });
  expect([await whoSees(), await reuse()]).toEqual([[200, 404, 404], 400]);

  const hidden = await starter.start([], { private: true, attachments: [id] });
  expect([await whoSees(), await reuse()]).toEqual([[200, 404, 200], 400]);
  const shared = await starter.start([], { attachments: [id] });
  expect(await whoSees()).toEqual([200, 200, 200]);

  await Promise.all([hidden.reach("completed"), shared.reach("completed")]);
  await rig.ok("DELETE", await shared.path());
  expect(await whoSees()).toEqual([200, 404, 200]);
  await rig.ok("DELETE", await hidden.path());
  expect(await whoSees()).toEqual([404, 404, 404]);
});

test("exports have the bytes, and only an upload that was never sent is swept", async () => {
  const image = await png(12);
  const attachments = [await upload(rig, "shot.png", image), await upload(rig, "notes.txt", "A note.")];
  const unsent = await upload(rig, "draft.txt", "Never sent.");
  const task = await rig.start([], { attachments });
  await task.reach("completed");
  expect(await task.get("/export")).toMatchObject({
    attachments: [{ name: "shot.png", base64: image.toString("base64") }, { base64: btoa("A note.") }],
  });
  const markdown = await new Tiller({ url: rig.server.url, token: TOKEN }).markdown(await task.id());
  expect(markdown).toContain(`![shot.png](data:image/png;base64,${image.toString("base64")})`);
  expect(markdown).toContain("```text\nA note.\n```");

  await rig.server.skipTime(7 * 24 * 3600 + 7200);
  await until("the sweep", async () => (await statusOf(rig, unsent)) === 404);
  expect(await Promise.all(attachments.map((id) => statusOf(rig, id)))).toEqual([200, 200]);
});
