import { execa } from "execa";
import { ROOT, TOKEN } from "@/test/support/process";
import type { ScriptedTask, Rig } from "@/test/support/rig";
import type { Framework } from "./frameworks";
import type { Order } from "./main";

type Options = { env?: Record<string, string>; attach?: Partial<Order["attach"]> };

/** Starts the agent for a planned task. By default it is patient, so that a busy machine is not taken for an outage. */
export async function launch(rig: Rig, framework: Framework, { prompt }: ScriptedTask, { env, attach }: Options = {}) {
  const order: Order = {
    framework,
    prompt,
    modelUrl: `${await rig.model.externalAgentUrl(() => false)}/v1`,
    labUrl: (await rig.lab.server).url,
    attach: { agent: framework, patienceMs: 20_000, ...attach },
  };
  const child = execa(process.execPath, ["--import", "tsx", "test/support/attached/main.ts", JSON.stringify(order)], {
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
