import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import type { CallResult } from "@/server/core/commands";
import { worksInCheckout } from "@/server/core/state";
import { tillerLine } from "@/server/core/wording";
import type { Situation } from "@/server/tools/situation";
import { defineAction, must, type ActionContext } from "@/server/tools/tool";
import { ToolError } from "@/server/tools/tool-error";
import { adviceOn, adviceOnEnd } from "./advice";
import { assessCommand } from "./assess";
import { RecentOutput } from "./output-buffers";
import { linesOf, resultOf } from "./results";
import type { MayWrite } from "./sandbox-paths";

const TAIL_CHARACTERS = 4000;
const LISTED_HOSTS = 4;

const ShellInput = z
  .object({
    command: z
      .string()
      .min(1)
      .max(20_000)
      .refine((command) => !command.includes("\0"), "must not hold a NUL"),
    timeout: z.number().positive().max(3600).default(120).describe("Seconds, up to 3600"),
    background: z.boolean().optional(),
    write_git: z.boolean().optional(),
    unsandboxed: z.boolean().optional(),
    reason: z.string().max(1000).optional(),
  })
  .refine(({ unsandboxed, reason }) => !unsandboxed || reason?.trim(), {
    path: ["reason"],
    message: "is required with unsandboxed. Say why the sandbox will not do",
  });

export const shellTool = defineAction({
  name: "shell",
  description:
    "Runs a bash command in the workspace, with no input. What it starts ends with it, so run a server with background.",
  describe: describeSandbox,
  effect: "writes",
  input: ShellInput,
  assess: assessCommand,
  propose: async ({ command }) => ({ format: "command", detail: command }),
  async run({ command, timeout, background, unsandboxed }, context) {
    const isOutside = unsandboxed || (await context.shell.unavailableBecause()) !== null;
    if (isOutside && context.approved === undefined)
      throw new ToolError("Not run: a command outside the sandbox needs a person's approval.");
    const mayWrite = isOutside ? null : context.mayWrite;
    return background ? startProcess(command, mayWrite, context) : runToEnd(command, timeout, mayWrite, context);
  },
});

async function describeSandbox({ shell, config, folder, assignment }: Situation): Promise<string> {
  if (await shell.seemsUnavailableBecause())
    return "There is no sandbox here, so a person approves each command, and none runs in read_only.";
  const { domains } = config.sandbox;
  const listed = `${domains.slice(0, LISTED_HOSTS).join(", ")}${domains.length > LISTED_HOSTS ? " and others" : ""}`;
  return [
    "It is sandboxed: writes outside the workspace fail or are lost, and it cannot read .env files or the home folder.",
    "Your commands share a private /tmp and localhost, until you finish.",
    `Hosts need a person's approval or a rule${listed && `, but for ${listed}`}: just try.`,
    folder === assignment.workspace ? "Set write_git to change .git, as a commit does." : "",
    "If the sandbox is in the way, ask with unsandboxed and a reason.",
  ]
    .filter(Boolean)
    .join(" ");
}

/** `mayWrite` is null outside the sandbox. */
async function runToEnd(command: string, seconds: number, mayWrite: MayWrite | null, context: ActionContext) {
  const { shell, task, workspace, signal, fileAccess } = context;
  const onReached = (host: string) =>
    task.transact((scope) => scope.apply(scope.self(), { type: "noteReached", host }));
  const connector = { taskId: task.state.id, from: "command", onReached } as const;
  const recent = new RecentOutput();
  const { output, exitCode, timedOut, refusals } = await shell.run({
    command,
    seconds,
    workspace,
    signal,
    sandbox: mayWrite && { mayWrite, task: task.state, connector },
    onOutput(text, skipped) {
      recent.add(text, skipped);
      context.showOutput(fileAccess.maskExcerpt(stripVTControlCharacters(recent.text.slice(-TAIL_CHARACTERS))));
    },
  });
  const stopped = signal.aborted && exitCode === null;
  const status = timedOut ? `Timed out after ${seconds} s.` : describeExit(exitCode, stopped);
  const onEnd = stopped ? [] : adviceOnEnd(command, timedOut);
  const notes = [...refusals, ...adviceFor(command, output, mayWrite, context), ...onEnd];
  const outcome = stopped ? "stopped" : exitCode === 0 ? "ok" : "error";
  return resultOf(outcome, [status, output.trimEnd(), ...notes.map(tillerLine)], context.resultBytes);
}

async function startProcess(command: string, mayWrite: MayWrite | null, context: ActionContext): Promise<CallResult> {
  const report = must(await context.background.start({ task: context.task, command, mayWrite }));
  const outcome = report.ending && report.ending.exitCode !== 0 ? "error" : "ok";
  const lines = [...linesOf(report), ...adviceFor(command, report.output, mayWrite, context).map(tillerLine)];
  return resultOf(outcome, lines, context.resultBytes);
}

const adviceFor = (command: string, output: string, mayWrite: MayWrite | null, { task }: ActionContext) =>
  mayWrite ? adviceOn({ command, output, mayWrite, isCheckout: worksInCheckout(task.state) }) : [];

function describeExit(exitCode: number | null, stopped: boolean): string {
  if (stopped) return "Interrupted while it ran.";
  return exitCode === null ? "Killed by a signal." : `Exit code ${exitCode}.`;
}
