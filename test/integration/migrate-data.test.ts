import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { plainImage, upload } from "@/test/support/attachments";
import { checkInvariants } from "@/test/support/invariants";
import { newDatabase, Postgres } from "@/test/support/postgres";
import { ROOT, TOKEN } from "@/test/support/process";
import { ask } from "@/test/support/rig";
import { ownRig } from "@/test/support/use-rig";

const postgres = new Postgres();
beforeAll(async () => void (await postgres.open()));
afterAll(() => postgres.close());

test("migrate-data moves an installation whole, and its live tasks, sessions, tokens and search go on", async () => {
  const rig = await ownRig();
  const TILLER_DATABASE_URL = await newDatabase(postgres.url);
  const migrate = () =>
    execa(process.execPath, [join(ROOT, "bin/tiller.js"), "migrate-data"], {
      cwd: rig.folder,
      env: { TILLER_DATABASE_URL },
      extendEnv: false,
      reject: false,
    });

  const large = rig.lab.gate("x".repeat(100_000));
  large.open();
  const child = rig.plan([
    { text: "A wombat \0 \ud83d.", calls: [large.call, rig.lab.deploy().call] },
    { calls: [ask("Go?")] },
  ]);
  const attachments = [await upload(rig, "a.webp", await plainImage(9).webp().toBuffer())];
  const parent = await rig.start([{ calls: [child.spawn("sync")] }], { attachments });
  await child.answer({ decision: "allow", rule: "lab__deploy" });
  await child.waitsWith(/Asks you/);
  await child.send("Queued before the move.");
  const { token } = await rig.ok<{ token: string }>("POST", "/tokens", { name: "Kept" });
  const login = await fetch(`${rig.server.url}/api/login`, { method: "POST", body: JSON.stringify({ token: TOKEN }) });
  const everything = async () => [
    await rig.ok("GET", await parent.path("/export")),
    ...(await Promise.all(
      ["/rules", "/tokens", "/push", "/spend", "/search?q=wombat"].map((path) => rig.ok("GET", path)),
    )),
  ];
  const before = await everything();

  expect(await migrate()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("Another Tiller") });
  await rig.server.stop("SIGKILL");
  expect(await migrate()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("2 tasks") });
  expect(await migrate()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("already has data") });

  Object.assign(rig.server.env, { TILLER_DATABASE_URL });
  await rig.server.start();
  expect(await everything()).toEqual(before);
  const credentials: HeadersInit[] = [
    { authorization: `Bearer ${token}` },
    { cookie: login.headers.getSetCookie()[0]?.split(";")[0] ?? "" },
  ];
  for (const headers of credentials) expect((await fetch(`${rig.server.url}/api/tasks`, { headers })).status).toBe(200);
  await child.answer({ text: "Go." });
  expect((await parent.last()).images).toHaveLength(1);
  await checkInvariants(rig, await parent.id());
  const next = await rig.start([{ calls: [ask("New?")] }]);
  expect((await next.question()).text).toBe("New?");
});
