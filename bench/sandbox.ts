import { inTurn } from "@/test/support/files";
import { shell } from "@/test/support/going-back";
import { listen } from "@/test/support/http";
import type { ScriptedCall } from "@/test/support/model";
import { background } from "@/test/support/processes";
import type { Rig } from "@/test/support/rig";
import { folderOf, openRig, type Size } from "./changes/repositories";
import { median, repeat, report } from "./measure";
import { stepTime, TIMES } from "./rig-timing";

const SKILLS = { small: 1, large: 200 };
const PARAGRAPHS = { small: 50, large: 20_000 };
const PARAGRAPH = '<p>Prices are <b>rounded</b> once, as <a href="/rules">the rules</a> say.</p>\n';

function addInstructions(rig: Rig, size: Size): void {
  rig.write(`${size}/AGENTS.md`, "Round prices once, at the end.\n".repeat(SKILLS[size] * 10));
  for (let skill = 0; skill < SKILLS[size]; skill += 1)
    rig.write(`${size}/.agents/skills/s${skill}/SKILL.md`, `---\ndescription: Does job ${skill}\n---\nDo it.\n`);
}

async function timeToFirstRequest(rig: Rig, fields: object): Promise<number> {
  const start = performance.now();
  return (await (await rig.start([], fields)).last()).at - start;
}

/** Measures what an agent in `auto` waits for: its briefing, its commands and the pages that it fetches. */
export async function benchSandbox(): Promise<void> {
  const site = await listen(async (request, response) => {
    response.setHeader("content-type", "text/html");
    response.end(PARAGRAPH.repeat(request.url?.startsWith("/large") ? PARAGRAPHS.large : PARAGRAPHS.small));
  });
  const rig = await openRig({ permissions: { allow: [`network(${new URL(site.url).host})`] } });

  /** Each call, and what its result must have. No two are alike, so that none is repetition or comes from a cache. */
  const calls: Record<string, [call: (size: Size, time: number) => ScriptedCall, result: string]> = {
    "A reading command": [(_, time) => shell(`echo ${time}`), "Exit code 0"],
    "Any other command": [(_, time) => shell(`printf ${time}`), "Exit code 0"],
    "One that reaches an allowed host": [(_, time) => shell(`curl -sS --noproxy '' ${site.url}/${time}`), "rounded"],
    "Starting a background process": [(_, time) => background(`printf Up; sleep 90${time}`), "Up"],
    "`web_fetch`": [(size, time) => ["web_fetch", { url: `${site.url}/${size}/${time}` }], "**rounded**"],
  };

  async function timesIn(size: Size): Promise<[job: string, ms: number][]> {
    addInstructions(rig, size);
    const fields = { workspace: folderOf(rig, size), approvals: "auto" };
    const first = median(await repeat(TIMES, () => timeToFirstRequest(rig, fields)));
    const times: [string, number][] = [["From the start to the first request", first]];
    for (const [job, [call, wanted]] of Object.entries(calls)) {
      const [result] = (await (await rig.start(inTurn([call(size, TIMES)]), fields)).last()).results;
      if (!result?.includes(wanted)) throw new Error(`${job} gave: ${result}`);
      times.push([job, await stepTime(rig, (time) => call(size, time), fields)]);
    }
    return times;
  }

  try {
    const small = await timesIn("small");
    const large = new Map(await timesIn("large"));
    report(
      "In `auto`, in ms",
      ["Job", "Small", "Large", "Ratio"],
      small.map(([job, ms]) => [job, ms, large.get(job) ?? 0, (large.get(job) ?? 0) / ms]),
    );
  } finally {
    site.close();
    await rig.close();
  }
}
