import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { execa } from "execa";
import writeFileAtomic from "write-file-atomic";
import { ROOT, TOKEN } from "@/test/support/process";
import type { ScriptedTask, Rig } from "@/test/support/rig";
import type { Framework } from "./frameworks";
import type { Order } from "./main";

type Options = { env?: Record<string, string>; attach?: Partial<Order["attach"]> };

let program: Promise<string> | undefined;

/** A framework has thousands of modules. As one bundle, it loads in a quarter of the time. */
async function bundle(): Promise<string> {
  const outdir = join(ROOT, "node_modules/.cache/tiller/attached");
  const { outputFiles } = await build({
    entryPoints: [join(import.meta.dirname, "main.ts")],
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    platform: "node",
    format: "esm",
    write: false,
  });
  mkdirSync(outdir, { recursive: true });
  // Another worker may be running the same files.
  for (const { path, text } of outputFiles) await writeFileAtomic(path, text, { fsync: false });
  return join(outdir, "main.mjs");
}

/** Starts the agent for a planned task. By default it is patient, so that a busy machine is not taken for an outage. */
export async function launch(rig: Rig, framework: Framework, { prompt }: ScriptedTask, { env, attach }: Options = {}) {
  const order: Order = {
    framework,
    prompt,
    modelUrl: `${await rig.model.externalAgentUrl(() => false)}/v1`,
    labUrl: (await rig.lab.server).url,
    attach: { agent: framework, patienceMs: 20_000, ...attach },
  };
  const child = execa(process.execPath, [await (program ??= bundle()), JSON.stringify(order)], {
    cwd: ROOT,
    extendEnv: false,
    env: { TILLER_URL: rig.server.url, TILLER_TOKEN: TOKEN, ...env },
    reject: false,
    timeout: 90_000,
  });
  return {
    kill: () => child.kill("SIGKILL"),
    exit: child.then(({ stdout, stderr, exitCode }) => ({ stdout, stderr, exitCode })),
  };
}
