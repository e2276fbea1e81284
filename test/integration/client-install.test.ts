import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import manifest from "@/package.json" with { type: "json" };
import { ROOT, TOKEN } from "@/test/support/process";
import { ask } from "@/test/support/rig";
import { ownRig } from "@/test/support/use-rig";

const ranges: Record<string, string> = { ...manifest.dependencies, ...manifest.devDependencies };

/** It compiles only if the types have come with the package, and are not `any`. */
const TYPES = `
import { createAgent } from "langchain";
import { Tiller } from "tiller-client";
import { attached, tillerMiddleware } from "tiller-client/langchain";

const agent = createAgent({ model: "openai:any", middleware: [tillerMiddleware()] });
const { messages } = await attached({ agent: "a", prompt: "b" }, (config) => agent.invoke({ messages: "b" }, config));
// @ts-expect-error
messages.toFixed();
// @ts-expect-error
await new Tiller().steer("a", "b", { when: "later" });
// @ts-expect-error
await new Tiller().call("getTask");
`;

test("the packed client installs alone, type-checks outside the checkout, and runs the examples", async () => {
  const cwd = mkdtempSync(join(tmpdir(), "tiller-client-"));
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  const packed = await execa("npm", ["pack", "--silent", "--pack-destination", cwd], {
    cwd: join(ROOT, "clients/typescript"),
  });
  const install = (...names: string[]) =>
    execa("npm", ["install", "--no-audit", "--no-fund", "--ignore-scripts", ...names], { cwd });
  cpSync(join(ROOT, "examples/typescript"), cwd, { recursive: true });
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
  await install(`./${packed.stdout.split("\n").at(-1)}`);
  expect(readdirSync(join(cwd, "node_modules")).filter((name) => !name.startsWith("."))).toEqual([
    "eventsource-parser",
    "tiller-client",
  ]);

  const rig = await ownRig();
  const env = { TILLER_URL: rig.server.url, TILLER_TOKEN: TOKEN, MODEL_URL: `${(await rig.model.server).url}/v1` };
  const node = (...args: string[]) => execa(process.execPath, args, { cwd, env, extendEnv: false, timeout: 60_000 });
  const supervised = rig.plan([
    { calls: [["read_file", { path: "gone" }]] },
    { calls: [ask("Which?", ["Red", "Blue"])] },
    { text: "Red it is." },
  ]);
  expect((await node("supervisor.ts", "worker", supervised.prompt)).stdout).toBe("Red it is.");
  expect(["Red", "If that fails again"].map((text) => supervised.requests[2]?.count(text))).toEqual([1, 1]);

  const peers = ["ai", "@ai-sdk/openai-compatible", "langchain", "@langchain/core", "zod", "@types/node"];
  await install(...peers.map((name) => `${name}@${ranges[name]}`));
  writeFileSync(join(cwd, "types.ts"), TYPES);
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"];
  await execa(join(ROOT, "node_modules/.bin/tsc"), [...flags, "agent.ts", "supervisor.ts", "types.ts"], { cwd });

  const task = rig.plan([{ calls: [["list_files"], ask("Go?")] }, { text: "A small one." }]);
  const agent = node("agent.ts", task.prompt);
  await task.question();
  await task.send("Be brief.");
  await task.answer({ text: "Go." });
  expect((await agent).stdout).toBe("A small one.");
  expect([await task.receipts(), (await task.last()).count("supervisor.ts")]).toEqual([["delivered in 2"], 1]);
});
