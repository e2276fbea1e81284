import { cpus } from "node:os";
import { benchApi, type Transcripts } from "./api";
import { benchAttach } from "./attach";
import { benchAttachPython } from "./attach-python";
import { Bed } from "./bed";
import { benchDashboard } from "./dashboard";
import { benchInterfaces } from "./interfaces";
import { benchLoad } from "./load";
import { benchDatabaseLoad, onPostgres } from "./postgres";
import { benchRunner } from "./runner";
import { benchScale } from "./scale";
import { benchHistory, benchWaiting } from "./size";
import { benchTools } from "./tools";

const onSqlite = (work: (bed: Bed) => Promise<void>) => async () => {
  const bed = await Bed.open();
  await work(bed).finally(() => bed.close());
};

const withTranscripts =
  (...parts: ((bed: Bed, transcripts: Transcripts) => Promise<void>)[]) =>
  async (bed: Bed) => {
    const transcripts = { long: await bed.transcriptOf(20_000), short: await bed.transcriptOf(100) };
    for (const part of parts) await part(bed, transcripts);
  };

const PARTS: Record<string, () => Promise<void>> = {
  runner: benchRunner,
  load: benchLoad,
  waiting: benchWaiting,
  history: benchHistory,
  dashboard: onSqlite(withTranscripts(benchDashboard)),
  interfaces: onSqlite(withTranscripts(benchApi, benchInterfaces)),
  attach: onSqlite((bed) => benchAttach(bed).then(() => benchAttachPython(bed))),
  tools: benchTools,
  scale: benchScale,
  postgres: () => onPostgres(benchDatabaseLoad).then(() => onPostgres(withTranscripts(benchApi, benchInterfaces))),
};

const asked = process.argv.slice(2);
const unknown = asked.find((part) => !Object.hasOwn(PARTS, part));
if (unknown) throw new Error(`There is no part "${unknown}". The parts are: ${Object.keys(PARTS).join(", ")}.`);

console.log(`Node ${process.versions.node} on ${cpus().length} cores of ${cpus()[0]?.model}`);
for (const [name, run] of Object.entries(PARTS)) {
  if (asked.length > 0 && !asked.includes(name)) continue;
  console.log(`\n# ${name}`);
  await run();
}
