import pidusage from "pidusage";

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))] ?? Number.NaN;
}

export const median = (values: number[]): number => percentile(values, 0.5);

/** Milliseconds. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The milliseconds of CPU that another process spends while the work runs. */
export async function cpuOf(pid: number | undefined, work: () => Promise<unknown>): Promise<number> {
  const spent = async () => (await pidusage(pid ?? 0)).ctime;
  const before = await spent();
  await work();
  return (await spent()) - before;
}

/** The resident MiB of another process before the work, and the most that was seen while it ran. */
export async function peakMemoryOf(pid: number, work: () => Promise<unknown>): Promise<{ idle: number; peak: number }> {
  const resident = async () => (await pidusage(pid)).memory / 2 ** 20;
  const idle = await resident();
  let peak = idle;
  const sample = async () => (peak = Math.max(await resident(), peak));
  const sampler = setInterval(() => void sample(), 25);
  await work().finally(() => clearInterval(sampler));
  return { idle, peak: await sample() };
}

export async function repeat<T>(times: number, work: (index: number) => Promise<T>): Promise<T[]> {
  const results = [];
  for (let index = 0; index < times; index += 1) results.push(await work(index));
  return results;
}

/** Prints a Markdown table. */
export function report(title: string, columns: string[], rows: (string | number)[][]): void {
  const cell = (value: string | number) =>
    typeof value === "string" ? value : Number(value.toPrecision(3)).toLocaleString("en-US");
  console.log(
    [
      `\n## ${title}\n`,
      ...[columns, columns.map(() => "---"), ...rows].map((row) => `| ${row.map(cell).join(" | ")} |`),
    ].join("\n"),
  );
}
