import type { ActionContext, Assessment } from "@/server/tools/tool";

type ShellInput = { command: string; write_git?: boolean; unsandboxed?: boolean; reason?: string };

/** What a command needs before it may run. */
export async function assessCommand(input: ShellInput, { shell }: ActionContext): Promise<Assessment> {
  const { command, write_git, reason } = input;
  if (input.unsandboxed || (await shell.unavailableBecause())) return { subject: command, unsandboxed: true, reason };
  return { subject: command, contained: !write_git };
}
