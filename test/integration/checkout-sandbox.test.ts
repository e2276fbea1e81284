import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { inTurn } from "@/test/support/files";
import { Folder } from "@/test/support/git";
import type { ScriptedCall } from "@/test/support/model";
import { ownRig } from "@/test/support/use-rig";

const isolation = "worktree";
const shell = (command: string): ScriptedCall => ["shell", { command }];

test.for(["repo", "repo/app"])(
  "in a checkout of the workspace %s, an agent commits, stashes and rebases, and cannot alter the person's repository",
  async (workspace) => {
    const rig = await ownRig({
      config: () => ({ workspace, permissions: { allow: ["shell"] } }),
      files: { "repo/top.txt": "top\n", [`${workspace}/a.txt`]: "one\n", [`${workspace}/.env.test`]: "A=top-secret\n" },
    });
    const repo = join(rig.folder, "repo");
    const person = new Folder(repo).commit();
    const fingerprint = () =>
      execFileSync(
        "sh",
        ["-c", "cat .git/config .git/HEAD top.txt; git fsck --no-dangling 2>&1; git rev-parse main; ls .git/hooks"],
        { cwd: repo, encoding: "utf8" },
      );
    const before = fingerprint();
    const commands = [
      "echo two >> a.txt && git commit -qam First",
      "echo three >> a.txt && git stash -q && git stash pop -q && git add -A && git commit -qm Second",
      "git switch -qc side main && echo b >> $(git rev-parse --show-toplevel)/top.txt && git commit -qam Side && git switch -q - && git rebase -q side",
      "git status --short; cat .env.test 2>/dev/null; true",
    ];
    const meddling = `rm -rf ${repo}/.git/objects/*; echo x >> ${repo}/top.txt; git -C ${repo} config a.b c; git push ${repo} HEAD:main`;
    const task = await rig.start(inTurn([...commands, meddling].map(shell)), { isolation });
    const { results } = await task.last();
    expect(results.slice(0, -1)).toEqual(commands.map(() => "Exit code 0."));
    expect(results.at(-1)).toContain("Read-only file system");
    expect(fingerprint()).toBe(before);
    const { branch } = await task.task();
    expect(person.git("log", "--format=%s", `main..${branch}`)).toBe("Second\nFirst\nSide");
    expect(person.git("diff", "--name-only", `main..${branch}`)).not.toContain(".env.test");
  },
);

test("set-up asks about a host, installs from an allowed one, and a second checkout installs from the cache", async () => {
  const rig = await ownRig({
    config: () => ({ workspace: "code" }),
    files: {
      "package/package.json": '{"name":"tiny","version":"1.0.0"}',
      "code/.gitignore": "node_modules\nlocal.txt\n",
    },
  });
  const tarball = execFileSync("tar", ["-cz", "package"], { cwd: rig.folder });
  let downloads = 0;
  const registry = createServer((_, response) => {
    downloads += 1;
    response.end(tarball);
  });
  await once(registry.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void registry.close());
  const host = `127.0.0.1:${(registry.address() as AddressInfo).port}`;
  const dependencies = { tiny: "1.0.0" };
  const tiny = {
    version: "1.0.0",
    resolved: `http://${host}/tiny/-/tiny-1.0.0.tgz`,
    integrity: `sha512-${hash("sha512", tarball, "base64")}`,
  };
  rig.write("code/package.json", JSON.stringify({ dependencies }));
  rig.write(
    "code/package-lock.json",
    JSON.stringify({ lockfileVersion: 3, packages: { "": { dependencies }, "node_modules/tiny": tiny } }),
  );
  rig.write("code/.npmrc", `registry=http://${host}\naudit=false\nupdate-notifier=false\nfetch-retries=0\n`);
  rig.write("code/local.txt", "copied");
  new Folder(join(rig.folder, "code")).commit();

  async function setUp(allowed_domains: string[]): Promise<string> {
    // The sandbox has its own loopback, so this address has to go through its proxy.
    const setup = "NO_PROXY= no_proxy= npm ci && ls node_modules && cat local.txt";
    await rig.reconfigure({ worktree: { setup, copy: ["local.txt"] }, sandbox: { allowed_domains } });
    const task = await rig.start([], { isolation });
    if (allowed_domains.length === 0) await task.answer({ decision: "deny" });
    await task.reach("completed");
    const said = (await task.events()).map((event) =>
      event.type === "warning.reported" ? event.text : event.type === "worktree.prepared" ? event.setupOutput : "",
    );
    return said.join("");
  }
  expect(await setUp([])).toContain(
    `${host} is blocked. A person denied it for this run. To allow a host for good, a person lists it under sandbox.allowed_domains`,
  );
  expect(downloads).toBe(0);
  const installed = expect.stringMatching(/tiny\ncopied$/);
  expect([await setUp([host]), await setUp([host])]).toEqual([installed, installed]);
  expect(downloads).toBe(1);
});
