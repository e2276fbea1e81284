import { cpus } from "node:os";
import { benchApi, type Transcripts } from "./api";
import { benchAttach } from "./attach";
import { benchAttachPython } from "./attach-python";
import { benchAttachments } from "./attachments";
import { BenchServer } from "./bench-server";
import { benchChanges } from "./changes";
import { benchDashboard } from "./dashboard";
import { benchHome } from "./home";
import { benchInterfaces } from "./interfaces";
import { benchLoad } from "./load";
import { benchMoves } from "./moves";
import { benchDatabaseLoad, onPostgres } from "./postgres";
import { benchRewinds } from "./rewinds";
import { benchRunner } from "./runner";
import { benchSandbox } from "./sandbox";
import { benchScale } from "./scale";
import { benchHistory, benchWaiting } from "./size";
import { benchTools } from "./tools";

const onSqlite = (work: (bench: BenchServer) => Promise<void>) => async () => {
  const bench = await BenchServer.open();
  await work(bench).finally(() => bench.close());
};

const withTranscripts =
  (...parts: ((bench: BenchServer, transcripts: Transcripts) => Promise<void>)[]) =>
  async (bench: BenchServer) => {
    const transcripts = { long: await bench.transcriptOf(20_000), short: await bench.transcriptOf(100) };
    for (const part of parts) await part(bench, transcripts);
  };

const PARTS: Record<string, () => Promise<void>> = {
  runner: benchRunner,
  load: benchLoad,
  waiting: benchWaiting,
  history: benchHistory,
  dashboard: () => onSqlite(benchMoves)().then(onSqlite(withTranscripts(benchDashboard))),
  home: onSqlite(benchHome),
  interfaces: onSqlite(withTranscripts(benchApi, benchInterfaces)),
  attach: onSqlite((bench) => benchAttach(bench).then(() => benchAttachPython(bench))),
  tools: benchTools,
  sandbox: benchSandbox,
  attachments: benchAttachments,
  changes: benchChanges,
  rewinds: benchRewinds,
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
