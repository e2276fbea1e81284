import { cpus } from "node:os";
import { benchApi } from "./api";
import { benchAttach } from "./attach";
import { benchAttachPython } from "./attach-python";
import { Bed } from "./bed";
import { benchDashboard } from "./dashboard";
import { benchRunner } from "./runner";
import { benchScale } from "./scale";

const PARTS = ["scale", "runner", "api", "dashboard", "attach", "attach-python"];

const asked = process.argv.slice(2);
const unknown = asked.find((part) => !PARTS.includes(part));
if (unknown) throw new Error(`There is no part "${unknown}". The parts are: ${PARTS.join(", ")}.`);
const wants = (part: string) => asked.length === 0 || asked.includes(part);

console.log(`Node ${process.versions.node} on ${cpus().length} cores of ${cpus()[0]?.model}`);
if (wants("runner")) await benchRunner();
if (wants("scale")) await benchScale();
const bed = await Bed.open();
try {
  if (wants("attach")) await benchAttach(bed);
  if (wants("attach-python")) await benchAttachPython(bed);
  if (wants("api") || wants("dashboard")) {
    const transcripts = { long: await bed.transcriptOf(20_000), short: await bed.transcriptOf(100) };
    if (wants("api")) await benchApi(bed, transcripts);
    if (wants("dashboard")) await benchDashboard(bed, transcripts);
  }
} finally {
  await bed.close();
}
