import { TOKEN } from "@/test/support/process";
import type { BenchServer } from "./bench-server";
import { median, repeat, report, timed } from "./measure";

export type Transcripts = { short: string; long: string };

const READS = [
  "",
  "/transcript",
  "/transcript?step=15",
  "/requests/20",
  "/timeline",
  "/export?format=json",
  "/export?format=markdown",
];

export async function benchApi(bench: BenchServer, { short, long }: Transcripts): Promise<void> {
  const { rig } = bench;
  const get = (path: string) => async () => {
    const response = await fetch(`${rig.server.url}/api${path}`, { headers: { authorization: `Bearer ${TOKEN}` } });
    if (!response.ok) throw new Error(`${path} gave ${response.status}`);
    await response.arrayBuffer();
  };
  const reads = [];
  for (const path of READS) {
    const times = (id: string) => repeat(5, () => timed(get(`/tasks/${id}${path}`)));
    const small = await times(short);
    const large = await times(long);
    reads.push([
      `\`GET /tasks/ID${path}\``,
      median(small),
      median(large),
      large[0] ?? 0,
      median(large) / median(small),
    ]);
  }
  report("Reading a task, in ms", ["Request", "100 entries", "20,000 entries", "Its first time", "Ratio"], reads);

  const id = await bench.start({ steps: 1, chunks: 1000, chunksASecond: 1 });
  const send = (text: string) => () => rig.ok("POST", `/tasks/${id}/messages`, { text });
  const others = {
    "Health check": get("/health"),
    "Send a sentence": send("Only look in packages/api."),
    "Send 1 MiB": send("x".repeat(2 ** 20)),
    "Pause, then resume": () => rig.ok("POST", `/tasks/${id}/pause`).then(() => rig.ok("POST", `/tasks/${id}/resume`)),
    "Load the tree": get("/overview"),
    "Search for a common word": get("/search?q=step"),
  };
  await repeat(50, get("/health"));
  const rows: [string, number][] = [];
  for (const [name, work] of Object.entries(others)) rows.push([name, median(await repeat(15, () => timed(work)))]);
  await rig.ok("POST", `/tasks/${id}/cancel`);
  report(
    "Other requests",
    ["Request", "ms", "Against the health check"],
    rows.map(([name, ms]) => [name, ms, ms / (rows[0]?.[1] ?? 1)]),
  );
}
