import { FRAMEWORKS } from "@/test/support/attached/frameworks";
import { TOKEN } from "@/test/support/process";
import type { BenchServer } from "./bench-server";
import { median, repeat, report, timed } from "./measure";
import { promptFor } from "./model";

const WORKLOAD = { steps: 4, chunks: 50, chunksASecond: 50 };
const TURNS = 3;

/** The same agent with and without Tiller, in turns. An attached run must have reached the server whole. */
export async function benchAttach(bench: BenchServer): Promise<void> {
  const { rig, model } = bench;
  const rows = [];
  for (const framework of ["loop", "streamText", "langchain"] as const) {
    const run = await FRAMEWORKS[framework]();
    async function measure(isAttached: boolean, workload = WORKLOAD): Promise<number> {
      const id = bench.newKey();
      const attach = isAttached ? { id, agent: framework, url: rig.server.url, token: TOKEN } : null;
      const tools = { report_progress: () => Promise.resolve("Noted.") };
      const ms = await timed(() => run({ prompt: promptFor(id, workload), modelUrl: model.url, attach, tools }));
      if (model.served.get(id) !== workload.steps) throw new Error(`${framework} did not do its whole workload.`);
      if (isAttached) await bench.finish([id], workload);
      return ms;
    }
    await measure(true, { ...WORKLOAD, chunks: 2 });
    const turns = await repeat(TURNS, async () => ({ alone: await measure(false), attached: await measure(true) }));
    const alone = median(turns.map((turn) => turn.alone));
    const attached = median(turns.map((turn) => turn.attached));
    rows.push([framework, alone, attached, (attached / alone).toFixed(3)]);
  }
  const title = `An agent of ${WORKLOAD.steps} steps, each of ${WORKLOAD.chunks} chunks at ${WORKLOAD.chunksASecond} a second`;
  report(title, ["Agent", "Alone, in ms", "Attached", "Ratio (target 1.10)"], rows);
}
