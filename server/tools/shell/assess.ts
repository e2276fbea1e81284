import { worksInCheckout } from "@/server/core/state";
import type { ActionContext, Assessment } from "@/server/tools/tool";

type ShellInput = { command: string; write_git?: boolean; unsandboxed?: boolean; reason?: string };

/** What a command needs before it may run. */
export async function assessCommand(input: ShellInput, { shell, task }: ActionContext): Promise<Assessment> {
  const { command: subject, reason } = input;
  const noSandbox = await shell.unavailableBecause();
  if (noSandbox) return { subject, unsandboxed: true, reason, why: `This machine has no sandbox. ${noSandbox}` };
  if (input.unsandboxed) return { subject, unsandboxed: true, reason };
  if (!input.write_git || worksInCheckout(task.state)) return { subject, contained: true };
  return {
    subject,
    why: "It may change your repository's branches, index and stash, which a rewind does not restore.",
  };
}
