import { afterAll, beforeAll, expect, test } from "vitest";
import { Cluster } from "@/test/support/cluster";
import { Gate, until } from "@/test/support/gate";
import { newDatabase, Postgres, query } from "@/test/support/postgres";
import { ask } from "@/test/support/rig";
import { builtInOwner, join } from "@/test/support/team";

const postgres = new Postgres();
let cluster: Cluster;
beforeAll(async () => {
  await postgres.open();
  cluster = new Cluster(await newDatabase(postgres.url), ["both", "web", "web"]);
  cluster.server(2).env.NODE_OPTIONS = `--import=${new URL("../support/no-slow-timers.js", import.meta.url).href}`;
  await cluster.open();
});
afterAll(() => cluster.close().finally(() => postgres.close()));

test("a revoked token, a demotion and a removal reach another server's sockets and streams at once", async () => {
  const { rig } = cluster;
  const member = await join(cluster.use(0), "Member", "owner");
  const revoked = await member.withNewToken();
  const kept = await member.withNewToken();
  const steps = [
    [revoked, "DELETE", `/tokens/${revoked.id}`, 401],
    [kept, "PATCH", `/people/${member.id}`, 403],
    [member, "DELETE", `/people/${member.id}`, 401],
  ] as const;
  for (const [person, method, path, status] of steps) {
    cluster.use(2);
    const { socket } = await person.connect();
    const stream = await person.stream();
    await cluster.use(0).ok(method, path, { role: "viewer" });
    await until("both to close", () => socket.disconnected && stream.ended);
    cluster.use(2);
    expect(await person.status("POST", "/pause"), path).toBe(status);
  }
  expect(await rig.list("/tokens")).toEqual([]);
});

test("an invitation, a newcomer and a token are announced to another server's pages", async () => {
  const { socket } = await builtInOwner(cluster.use(2)).connect();
  let announced = 0;
  socket.on("team", () => (announced += 1));
  const member = await join(cluster.use(0), "Newcomer", "operator");
  await until("the invitation and the newcomer", () => announced >= 2);
  await member.withNewToken("attach");
  await until("the token", () => announced >= 3);
  expect(await cluster.use(2).list("/tokens")).toMatchObject([{ by: "Newcomer", scope: "attach" }]);
});

test("a demotion that no server was told of still closes the socket", async () => {
  const member = await join(cluster.use(1), "Unannounced", "owner");
  const { socket } = await member.connect();
  await query(cluster.database, `UPDATE "User" SET role = 'viewer' WHERE id = $1`, [member.id]);
  expect(await member.status("GET", "/people")).toBe(403);
  await until("the socket to close", () => socket.disconnected, 15);
});

test("a private run on one server stays out of another's frames", async () => {
  const starter = await join(cluster.use(0), "Starter", "operator");
  const other = await join(cluster.rig, "Other", "viewer");
  const hidden = await starter.start([{ text: ["Secret", " draft."], gate: new Gate() }], { private: true });
  const id = await hidden.id();
  cluster.use(1);
  const mine = await starter.connect();
  const theirs = await other.connect();
  for (const { socket } of [mine, theirs]) socket.emit("watch", id);
  await until(
    "its draft and pulse",
    () => mine.transcripts.some(({ draft }) => draft) && mine.frames.some(({ lastStreamed }) => lastStreamed?.[id]),
  );
  await hidden.control("cancel");
  await hidden.reach("cancelled");
  const shared = await (await starter.start()).id();
  await until("the shared task", () => JSON.stringify(theirs.frames).includes(shared));
  expect(JSON.stringify([theirs.frames, theirs.transcripts])).not.toContain(id);
});

test("who is looking crosses servers, and runs out when their server is killed", async () => {
  const rig = cluster.use(0);
  const viewer = await join(rig, "Looker", "viewer");
  const id = await (await rig.start([{ calls: [ask("Go?")] }])).id();
  const here = await builtInOwner(rig).connect();
  cluster.use(2);
  const there = await viewer.connect();
  const sees = (heard: typeof here, ...names: string[]) =>
    until(
      names.join(),
      () =>
        heard.viewers
          .map(({ name }) => name)
          .toSorted()
          .join() === names.join(),
      30,
    );

  for (const { socket } of [here, there]) socket.emit("watch", id);
  for (const heard of [here, there]) await sees(heard, "Looker", "Owner");
  there.socket.emit("unwatch", id);
  await sees(here, "Owner");
  there.socket.emit("watch", id);
  await sees(here, "Looker", "Owner");
  await cluster.server(2).stop();
  await sees(here, "Owner");
});
