import { command, configOption, dataOption } from "@/server/cli/input";
import { indented, show, type Format } from "@/server/cli/output";

export const doctor = command(
  "doctor",
  "Check the set-up, and say how to fix it",
  `
It connects to no provider. The exit status is 1 if it finds a fault.
A note is something that Tiller runs without.

Example:
  tiller doctor --config team.yaml --data ~/tiller-data`,
)
  .addOption(dataOption())
  .addOption(configOption())
  .action(async (flags: Format & { data: string; config?: string }) => {
    const findings = await (await import("@/server/cli/checks")).examine(flags);
    const margin = " ".repeat(22);
    const lines = findings.map(
      ({ check, status, text, fix }) =>
        status.padEnd(7) + check.padEnd(15) + indented(fix ? `${text}\n${fix}` : text, margin).trimStart(),
    );
    show(flags, findings, lines.join("\n"));
    if (findings.some(({ status }) => status === "fault")) process.exitCode = 1;
  });
