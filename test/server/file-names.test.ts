import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { write } from "@/test/support/files";
import { Folder } from "@/test/support/git";
import { join as joinTeam } from "@/test/support/team";
import { sharedRig } from "@/test/support/use-rig";

const rig = sharedRig({
  config: () => ({ workspace: "repo", permissions: { allow: ["write_file"] } }),
  files: {
    "repo/.gitignore": "*.log\n.env\n",
    "repo/.env": "KEY=dummy",
    "repo/api/.env.local": "KEY=dummy",
    "repo/api/a.ts": "",
    "repo/build.log": "",
    "outside/b.ts": "",
  },
});

const ofWorkspace = (name: string) => `/file-names?workspace=${encodeURIComponent(join(rig.folder, name))}`;

test("a workspace's list has no key file, ignored file or file from outside it", async () => {
  symlinkSync(join(rig.folder, "outside"), join(rig.folder, "repo/link"));
  expect(await rig.ok("GET", ofWorkspace("repo"))).toEqual({ paths: [".gitignore", "api/a.ts"], cut: false });
  expect(await rig.refusal("GET", ofWorkspace("outside"))).toContain("invalid_input");
});

test("a task's list is of its checkout while that lasts, and a private run keeps it to itself", async () => {
  new Folder(join(rig.folder, "repo")).commit();
  const task = await rig.start([{ calls: [write("new.ts", "new\n")] }], { isolation: "worktree", private: true });
  await task.reach("completed");
  expect(await task.get("/file-names")).toMatchObject({ paths: [".gitignore", "api/a.ts", "new.ts"] });
  const operator = await joinTeam(rig, "Operator", "operator");
  expect(await operator.status("GET", await task.path("/file-names"))).toBe(404);

  await task.control("discard");
  expect(await task.get("/file-names")).toMatchObject({ paths: [".gitignore", "api/a.ts"] });
});
