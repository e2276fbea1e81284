import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { BUILT_IN_TOOLS } from "@/server/tools/built-in";
import { loadConfig } from "./load";

test("a workspace that holds Node, as a home folder with nvm does, leaves npx on the PATH and out of agents' reach", () => {
  const cwd = mkdtempSync(join(tmpdir(), "tiller-programs-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const nodeFolder = dirname(process.execPath);
  const workspace = dirname(nodeFolder);
  const PATH = [join(workspace, "node_modules/.bin"), nodeFolder, cwd].join(delimiter);
  const { childEnv, programFiles } = loadConfig({ builtInTools: BUILT_IN_TOOLS, cwd, workspace, env: { PATH } });
  expect(childEnv.PATH).toBe([nodeFolder, cwd].join(delimiter));
  expect(programFiles).toContain(nodeFolder);
});
