import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fromSource, python, pythonClient } from "@/scripts/python";
import { until } from "./gate";
import type { Rig } from "./rig";

type Outcome = { prompt: string; seconds: number; output?: unknown; error?: string };

/** All that a Python agent gets, with a token that is made for attaching. */
export async function pythonEnvironment(rig: Rig, modelUrl?: string): Promise<Record<string, string>> {
  const { token } = await rig.ok<{ token: string }>("POST", "/tokens", { name: "python", scope: "attach" });
  return {
    HOME: rig.folder,
    TILLER_URL: rig.server.url,
    TILLER_TOKEN: token,
    OPENAI_BASE_URL: `${modelUrl ?? (await rig.model.server).url}/v1`,
    OPENAI_API_KEY: "dummy-key",
    LAB_URL: (await rig.lab.server).url,
  };
}

/** A pydantic-ai agent in a process of its own: `clients/python/tests/agent_process.py`. */
export class PythonAgentProcess {
  log = "";
  private readonly outcomes: Outcome[] = [];
  private readonly child;
  private readonly exit;

  constructor(env: Record<string, string>) {
    this.child = spawn(python, [join(pythonClient, "tests", "agent_process.py")], {
      env: { ...env, ...fromSource } as unknown as NodeJS.ProcessEnv,
    });
    this.exit = once(this.child, "close");
    this.child.stderr.on("data", (data) => (this.log += String(data)));
    createInterface(this.child.stdout).on("line", (line) => this.outcomes.push(JSON.parse(line) as Outcome));
  }

  start(prompt: string, options: object = {}): void {
    this.child.stdin.write(`${JSON.stringify({ prompt, ...options })}\n`);
  }

  outcome(prompt: string): Promise<Outcome> {
    return until("the run's end", () => {
      if (this.child.exitCode) throw new Error(`The agent exited with ${this.child.exitCode}: ${this.log}`);
      return this.outcomes.find((each) => each.prompt === prompt);
    });
  }

  /** Lets it exit once its runs have ended, and gives the exit code. */
  async finish(): Promise<unknown> {
    this.child.stdin.end();
    return (await this.exit)[0];
  }

  async kill(): Promise<void> {
    this.child.kill("SIGKILL");
    await this.exit;
  }
}
