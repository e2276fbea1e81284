import { once } from "node:events";
import { connect } from "node:net";
import { text as readAll } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test, vi, type TestContext } from "vitest";
import { acpAgents } from "@/test/support/acp";
import { Cluster } from "@/test/support/cluster";
import { Gate, until } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import { checkInvariants } from "@/test/support/invariants";
import type { Request } from "@/test/support/model";
import { newDatabase, Postgres } from "@/test/support/postgres";
import { ask, noopCall, type ScriptedTask, type RigOptions } from "@/test/support/rig";

const postgres = new Postgres();
beforeAll(async () => void (await postgres.open()));
afterAll(() => postgres.close());

// Most of a test's time goes on waiting for a heartbeat to be missed. Those that stop the database run alone.
vi.setConfig({ maxConcurrency: 2 });

async function clusterOf({ onTestFinished }: TestContext, roles: string[], options?: RigOptions): Promise<Cluster> {
  const cluster = new Cluster(await newDatabase(postgres.url), roles, options);
  onTestFinished(() => cluster.close());
  return cluster;
}

const typesOf = async (task: ScriptedTask) => (await task.events()).map(({ type }) => type);

test.concurrent("a server that only serves the web steers, answers, watches and cancels tasks that run on another", async (context) => {
  const cluster = await clusterOf(context, ["web", "worker", "web"]);
  const { rig } = await cluster.open();
  const gate = new Gate();
  const call = rig.lab.gate();
  const last = new Gate();
  const task = await rig.start([
    { text: ["Half", " done."], gate, calls: [call.call] },
    { calls: [ask("Go?")] },
    { gate: last },
  ]);
  await gate.reached;
  await cluster.use(2).watchDraft(task, "Half");
  gate.open();
  await call.reached;
  await task.send("Only src.");
  call.open();
  expect((await task.request(2)).count("Only src.")).toBe(1);
  cluster.use(0);
  await task.answer({ text: "Go." });
  await last.reached;
  await task.control("cancel");
  await task.reach("cancelled");
  await until("the request to be aborted", () => task.requests[2]?.aborted);
  await checkInvariants(rig, await task.id());
  expect(await cluster.use(1).refusal("GET", "/tasks")).toBe("404 not_found");
  expect(await rig.ok("GET", "/health")).toEqual({ status: "ok" });
});

test.concurrent("a server that is stopping finishes each step, and another takes the next", async (context) => {
  const cluster = await clusterOf(context, ["web", "worker", "worker"]);
  const { rig } = await cluster.open(0, 1);
  const call = rig.lab.gate("Finished whole.");
  const task = await rig.start([{ calls: [call.call] }]);
  await call.reached;
  const { host, hostname, port } = new URL(cluster.server(1).url);
  // A connection that is in the middle of a request stays open when the server stops listening.
  const busy = connect(Number(port), hostname);
  await once(busy, "connect");
  busy.write("GET /api/health HTTP/1.1\r\n");
  await cluster.server(2).start();
  const stopped = cluster.server(1).stop("SIGTERM");
  const isListening = () =>
    fetch(`${cluster.server(1).url}/api/health`).then(
      ({ ok }) => ok,
      () => false,
    );
  await until("it to begin to stop", async () => !(await isListening()));
  busy.write(`Host: ${host}\r\n\r\n`);
  expect(await readAll(busy)).toMatch(
    /^HTTP\/1.1 503 .*connection: close.*retry-after: 1.*refresh: 2.*Tiller is stopping/s,
  );
  call.open();
  expect([await stopped, (await task.last()).results, task.requests.length]).toEqual([0, ["Finished whole."], 2]);
  expect((await typesOf(task)).filter((type) => /claimed|recovered/.test(type))).toEqual([
    "task.claimed",
    "task.claimed",
  ]);
});

test.concurrent("a task in a worktree stays on its host, and says so while that host is gone", async (context) => {
  const cluster = await clusterOf(context, ["web", "worker", "worker"]);
  const { rig } = await cluster.open(0, 1);
  const folder = new Folder(rig.folder);
  folder.git("init", "--quiet");
  folder.git("commit", "--quiet", "--allow-empty", "--message", "Start");
  const task = await rig.start([{ calls: [ask("Go?")] }], { isolation: "worktree" });
  await task.waitsWith(/Asks you/);
  await Promise.all([cluster.server(1).stop("SIGTERM"), cluster.server(2).start()]);
  await task.answer({ text: "Go." });
  await (await rig.start()).reach("completed");
  await task.waitsWith(/Waiting for its host, .* which is gone/);
  expect(task.requests).toHaveLength(1);
  await cluster.server(1).start();
  await task.reach("completed");
});

test.concurrent("an ACP agent whose host was frozen until it counted as gone is ended, and resumed", async (context) => {
  const cluster = await clusterOf(context, ["web", "worker"], { moreAgents: acpAgents({ coder: ["loads"] }) });
  await cluster.open();
  const call = cluster.rig.lab.gate();
  const task = await cluster.rig.start([{ calls: [call.call] }], { agent: "coder" });
  await call.reached;
  cluster.server(1).child?.kill("SIGSTOP");
  await until("the takeover", async () => (await typesOf(task)).includes("task.recovered"));
  cluster.server(1).child?.kill("SIGCONT");
  expect((await task.last()).count("Your session was restarted")).toBe(1);
});

test("a server stops cleanly while the database is away, and its task carries on afterwards", async (context) => {
  const cluster = await clusterOf(context, ["both"]);
  await cluster.open();
  const gate = new Gate();
  const task = await cluster.rig.start([{ gate }]);
  await gate.reached;
  await postgres.stop();
  gate.open();
  const code = await cluster
    .server(0)
    .stop("SIGTERM")
    .finally(() => postgres.start());
  expect(code, cluster.server(0).output).toBe(0);
  await cluster.server(0).start();
  await task.reach("completed");
});

test("three servers lose and double nothing through a kill, a freeze past the takeover, and a crash of the database", async (context) => {
  const cluster = await clusterOf(context, ["both", "both", "both"], {
    config: () => ({ max_concurrent_tasks: 6 }),
    agents: [{ name: "looper", tools: [], max_steps: 1e6 }],
  });
  const { rig } = await cluster.open(1);
  let ending = false;
  const script = () => (ending ? {} : { text: ["One ", "two ", "three."], chunkDelayMs: 100, calls: [noopCall] });
  // The server that is to be killed is alone at first, so it has a task. After that, each of the other two has six.
  const tasks = [await cluster.use(1).start(script, { agent: "looper" })];
  await tasks[0]?.request(1);
  await Promise.all([cluster.server(0).start(), cluster.server(2).start()]);
  for (let index = 1; index < 12; index += 1) {
    tasks.push(await cluster.use(index % 3).start(script, { agent: "looper" }));
    await tasks[index]?.request(1);
  }

  /** Sends to each task through the servers that are up, again and again until it is acknowledged. */
  let sent = 0;
  async function sendToAll(through: number[]): Promise<void> {
    for (const task of tasks) {
      const body = { id: `m${(sent += 1)}`, text: `<${sent}>` };
      const post = async () =>
        (await cluster.use(through[sent % through.length] ?? 0).api("POST", await task.path("/messages"), body)).status;
      await until(`message ${sent} to be stored`, async () => (await post()) < 300, 60);
    }
  }
  const stepsTaken = ({ requests }: ScriptedTask) => Math.max(...requests.map(({ results }) => results.length));
  async function allStep(seconds = 40): Promise<void> {
    const before = tasks.map(stepsTaken);
    await until(
      "every task to take two steps",
      () => tasks.every((task, at) => stepsTaken(task) > (before[at] ?? 0) + 1),
      seconds,
    );
  }
  const takeovers = async () =>
    (await Promise.all(tasks.map(typesOf))).flat().filter((type) => type === "task.recovered").length;

  await sendToAll([0, 1, 2]);
  const killedAt = performance.now();
  await Promise.all([cluster.server(1).stop("SIGKILL"), sendToAll([0, 2])]);
  await allStep(30);
  console.log(`A killed server's tasks had resumed after ${Math.round((performance.now() - killedAt) / 1000)} s.`);
  const afterKill = await takeovers();
  expect(afterKill).toBeGreaterThan(0);

  await cluster.server(1).start();
  cluster.server(2).child?.kill("SIGSTOP");
  await sendToAll([0, 1]);
  await allStep();
  expect(await takeovers()).toBeGreaterThan(afterKill);
  const thaw = { at: performance.now(), steps: tasks.map(stepsTaken) };
  cluster.server(2).child?.kill("SIGCONT");
  await sendToAll([2]);
  await allStep();

  const sending = sendToAll([0, 1, 2]);
  await postgres.stop("immediate");
  await postgres.start();
  await sending;
  await allStep();

  await sendToAll([0, 1, 2]);
  ending = true;
  for (const [number, task] of tasks.entries()) {
    await task.reach("completed");
    // A request that the frozen server was about to send goes out when it wakes. Its step is long past by then, so it
    // lacks the later messages, and its reply must not be stored.
    const isLate = ({ at, results }: Request) => at > thaw.at && results.length < (thaw.steps[number] ?? 0);
    expect(rig.model.forget(task.key, isLate).length).toBeLessThanOrEqual(1);
    const numbers = (await task.messages()).map(({ text }) => text);
    expect([numbers.length, task.requests.at(-1)?.userText.match(/<\d+>/g)]).toEqual([6, numbers]);
    const steps = (await task.events()).flatMap((event) => (event.type === "reply.recorded" ? event.step : []));
    expect(steps).toEqual(steps.map((_, index) => index + 1));
    await checkInvariants(rig, await task.id());
  }
  expect(cluster.servers.map(({ child }) => child?.exitCode)).toEqual([null, null, null]);
});
