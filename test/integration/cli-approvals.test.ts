import { expect, test } from "vitest";
import { acpAgents, form } from "@/test/support/acp";
import { png } from "@/test/support/attachments";
import { commandLineOf, failed } from "@/test/support/cli";
import { write } from "@/test/support/files";
import { ask, noopCall } from "@/test/support/rig";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: (url) => ({
    workspace: "project",
    providers: {
      test: { type: "openai-compatible", base_url: `${url}/v1` },
      blind: { type: "openai-compatible", base_url: `${url}/v1`, max_images: 0 },
    },
  }),
  files: { "project/README.md": "# Shop\n" },
  agents: [{ name: "general", tools: ["*"] }, { name: "Two words" }],
  moreAgents: acpAgents({ coder: ["options", "exits"] }),
});
const tiller = commandLineOf(rig);

test("--no-input denies, declines and wraps up, for subagents too, and lists all of that", async () => {
  const deploy = rig.lab.deploy();
  const stuck = rig.plan((request) =>
    request.count("Wrap up now") ? { text: "Notes." } : { calls: [["read_file", { path: "missing" }]] },
  );
  const choosy = rig.plan([{ calls: [form("Which one?", { pick: { type: "string", enum: ["a", "b"] } })] }]);
  const task = rig.plan([
    { calls: [deploy.call, write("new.txt", "new\n"), ["web_fetch", { url: rig.server.url }]] },
    { calls: [ask("Which?")] },
    { calls: [stuck.spawn("sync")] },
    { calls: [choosy.spawn("sync", { subagent_type: "coder" })] },
    { text: "As far as it goes." },
  ]);
  const { stdout, stderr, exitCode } = await tiller(["run", "worker", "-q", "--no-input", task.prompt]);
  expect([stdout, exitCode, deploy.arrivals]).toEqual(["As far as it goes.", 0, 0]);
  expect(stderr).toContain("denied [worker] lab__deploy");
  expect(stderr).toContain(`denied [worker] the host ${new URL(rig.server.url).host}`);
  expect(stderr).toContain("--approvals auto would have allowed 1 of these.");
  expect(stderr).toContain("declined [worker] the question: Which?");
  expect(stderr).toContain(`wrapped up [${stuck.key} ${await stuck.id()}]: It called read_file`);
  expect((await choosy.last()).results).toEqual(['{"action":"decline"}']);
});

test("--no-input wraps up at a limit, and says where the work is", async () => {
  const task = rig.plan((request) =>
    request.count("Wrap up now") ? { text: "Half done." } : { calls: [write("half.txt", "half\n"), noopCall] },
  );
  const flags = ["-q", "--no-input", "--approvals", "auto", "--max-steps", "1"];
  const { stdout, stderr } = await tiller(["run", task.prompt, ...flags]);
  expect(stdout).toBe("Half done.");
  expect(stderr).toMatch(
    /^tiller: It works in your own folder.*\ntiller: With --no-input, it:\n {2}wrapped up \[general\]: Used .*\ntiller: The task completed, so the exit status is 0.*\ntiller: It changed 1 file/,
  );
});

test("a lone argument is an agent if one has that name, and a repeat with attachments starts nothing new", async () => {
  const task = rig.plan([]);
  rig.write("build.log", "linker error 17\n");
  const run = () => tiller(["run", "Two words", "--id", task.key, "--attach", "build.log"], { input: task.prompt });
  expect((await run()).stderr).toContain("[Two words] is given build.log");
  expect([(await run()).exitCode, task.requests.length]).toEqual([0, 1]);
  expect(await tiller(["continue", task.key, "--attach", "gone.png"])).toMatchObject(failed("gone.png cannot be"));
});

test("a command says that the model takes no images, and sends the text of a pipe with a file", async () => {
  rig.write("shot.png", await png(4));
  const task = rig.plan();
  const run = await tiller(["run", task.prompt, "-q", "--model", "blind:one", "--attach", "shot.png"]);
  const continued = await tiller(["continue", await task.id(), "--attach", "shot.png"], { input: "See this." });
  for (const { stderr } of [run, continued]) expect(stderr).toMatch(/blind:one takes no images.*"shot.png"/);
  expect(await task.messages()).toMatchObject([{ text: "See this." }]);
});

test("answer keeps the suggested rules for the run, and mode settles what waits", async () => {
  const task = await rig.start(["notes/a", "notes/b", "c"].map((path) => ({ calls: [write(path, "text\n")] })));
  const id = await task.id();
  await task.question();
  expect((await tiller(["answer", id, "--always", "--for-run"])).stdout).toBe(
    "Allowed, with write_file(notes/*) for this run",
  );
  expect((await task.question()).proposal?.subject).toBe("c");
  rig.write("hint.txt", "Look here.\n");
  expect((await tiller(["steer", id, "--attach", "hint.txt"])).stdout).toBe("Queued");
  expect(await tiller(["mode", id, "auto"])).toMatchObject({
    stdout: `${id} is in auto`,
    stderr: expect.stringContaining("your own folder"),
  });
  expect((await tiller(["tail", id])).stdout).toMatch(
    /With --always: write_file[^]*allows write_file\(notes\/\*\) for the rest of the run[^]*Attached: "hint.txt"[^]*set to auto[^]*answered by the mode Auto: allow/,
  );
});

test("mode lists and changes an ACP agent's own", async () => {
  const task = await rig.start([{ calls: [["permit", {}]] }], { agent: "coder" });
  await task.question();
  expect((await tiller(["mode", await task.id(), "plan"])).stdout).toMatch(/mode .*plan.* of ask, plan, bypass/);
  expect((await tiller(["edit", await task.id(), "--approvals", "auto"])).stderr).toContain("asks by its own rules");
  await task.control("cancel");
});
