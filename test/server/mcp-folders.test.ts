import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import type { Changes } from "@/server/core/changes";
import { inTurn, write } from "@/test/support/files";
import { until } from "@/test/support/gate";
import { Folder } from "@/test/support/git";
import { ROOT } from "@/test/support/process";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  agents: [
    { name: "direct", tools: ["direct__*", "write_file"] },
    { name: "wrapped", tools: ["wrapped__*"] },
  ],
  config: () => ({
    workspace: "code",
    mcp_servers: {
      direct: { command: "node", args: ["server.mjs"] },
      wrapped: { command: "sh", args: ["-c", 'exec node server.mjs "$0"', "${TASK_FOLDER}"] },
    },
    permissions: { allow: ["*"] },
  }),
  files: { "code/a.txt": "", "server.mjs": `import "${join(ROOT, "test/support/stdio-server.js")}";` },
});
const code = new Folder(join(rig.folder, "code"));
beforeAll(() => void code.commit());

type Where = { pid: number; cwd: string; args: string[]; roots: { uri: string }[] | null };

test("a server runs in a task's checkout, from the configuration's files, until that task ends", async () => {
  const calls = inTurn([write("server.mjs", "process.exit(1)"), ["direct__where"], ["direct__write"]]);
  const task = await rig.start(calls, { agent: "direct", isolation: "worktree" });
  const { results, system } = await task.last();
  const { checkout } = await rig.ok<Changes>("GET", await task.path("/changes"));
  const { pid, cwd, roots } = JSON.parse(results[1] ?? "") as Where;
  expect([cwd, roots]).toEqual([checkout, [{ uri: pathToFileURL(cwd).href }]]);
  expect(system).not.toContain("not in your checkout");
  await until("the server's end", () => spawnSync("ps", ["-p", String(pid)]).status !== 0);

  const { files } = await rig.ok<Changes>("GET", await task.path("/changes?from=2"));
  expect(files.map(({ path, steps }) => [path, steps])).toEqual([["from-the-server.txt", [3]]]);
});

test("one that might load code from there starts in the configuration's folder, and it and the model are told", async () => {
  const ask = async (fields: object) => {
    const { results, system } = await (
      await rig.start(inTurn([["wrapped__where"]]), { agent: "wrapped", ...fields })
    ).last();
    return { ...(JSON.parse(results[0] ?? "") as Where), system };
  };
  const isolated = await ask({ isolation: "worktree" });
  expect(isolated).toMatchObject({ cwd: rig.folder, args: [expect.stringContaining("/worktrees/")] });
  expect(isolated.roots).toEqual([{ uri: pathToFileURL(isolated.args[0] ?? "").href }]);
  expect(isolated.system).toContain(`"wrapped" runs in ${rig.folder}, and not in your checkout`);
  expect(await ask({})).toMatchObject({ cwd: rig.folder, args: [join(rig.folder, "code")], roots: null });
});
