import { ensurePython } from "@/scripts/python";
import { pythonEnvironment, PythonAgentProcess } from "@/test/support/python";
import type { BenchServer } from "./bench-server";
import { median, repeat, report } from "./measure";
import { promptFor } from "./model";

const WORKLOAD = { steps: 5, chunks: 50, chunksASecond: 50 };
const TURNS = 5;

/** The wall time of one pydantic-ai agent, with and without Tiller in turns. It streams either way. */
export async function benchAttachPython(bench: BenchServer): Promise<void> {
  await ensurePython();
  const python = new PythonAgentProcess(await pythonEnvironment(bench.rig, bench.model.url));

  async function seconds(way: "run" | "unattached"): Promise<number> {
    const id = bench.newKey();
    const prompt = promptFor(id, WORKLOAD);
    python.start(prompt, { way, task_id: id });
    const outcome = await python.outcome(prompt);
    if (outcome.error) throw new Error(outcome.error);
    if (way === "run") await bench.finish([id], WORKLOAD);
    return outcome.seconds;
  }

  try {
    // The first turn warms both up.
    const turns = (
      await repeat(TURNS + 1, async () => [await seconds("unattached"), await seconds("run")] as const)
    ).slice(1);
    const alone = median(turns.map(([each]) => each));
    const attached = median(turns.map(([, each]) => each));
    report(
      "An attached Python agent: 5 steps of 50 chunks, at 50 chunks a second",
      ["Agent", "Not attached (s)", "Attached (s)", "Ratio"],
      [["pydantic-ai", alone, attached, attached / alone]],
    );
  } finally {
    await python.kill();
  }
}
