import { z } from "zod";
import type { Changes } from "@/server/core/changes";
import { LIMITS } from "@/server/core/limits";
import { parentOf, worksInCheckout, type TaskState } from "@/server/core/state";
import { byteLength, count, cutToBytes, defuse } from "@/server/core/text";
import { label } from "@/server/core/wording";
import { defineAction, must, type ActionContext } from "@/server/tools/tool";
import { OutdatedApproval, ToolError } from "@/server/tools/tool-error";
import { checkMayContinue, continueSubagent } from "./control";
import { descendant, TaskReference } from "./targets";

// These two act on files, which no transaction can wait for. So they are actions, and not run tools.

const LISTED_FILES = 200;

async function changesOf(
  reference: string,
  { task, subagentChanges, signal }: ActionContext,
): Promise<{ subagent: TaskState; changes: Changes }> {
  const subagent = await task.transact((scope) => descendant(scope, reference));
  return { subagent, changes: must(await subagentChanges.list(task.state, subagent.id, signal)) };
}

export const subagentChangesTool = defineAction({
  name: "subagent_changes",
  description: "Shows a subagent's diff, and whether it would merge cleanly.",
  effect: "reads",
  input: z.object({
    task_id: TaskReference,
    path: z.string().min(1).max(4096).optional(),
  }),
  async run({ task_id, path }, context) {
    const { subagent, changes } = await changesOf(task_id, context);
    const overview = overviewOf(subagent, changes);
    const read = await context.subagentChanges.patch(subagent.id, { path, version: changes.version }, context.signal);
    const patch = read.error ? read.error.message : withoutBinaryData(read.value.patch);
    if (path !== undefined) return defuse(patch || `${label(subagent)} has no change in ${path}.\n${overview}`);
    const fits = byteLength(overview + patch) < context.resultBytes;
    return defuse(
      `${overview}\n\n${fits ? patch : "The whole diff is too long to show. Ask for one path at a time."}`.trim(),
    );
  },
});

export const mergeSubagentTool = defineAction({
  name: "merge_subagent",
  description: "Merges an ended, isolated subagent's work into your files.",
  describe: ({ assignment, folder }) => (folder === assignment.workspace ? "A person is asked first." : ""),
  effect: "writes",
  input: z.object({
    task_id: TaskReference,
    resolve: z.boolean().optional().describe("Have it resolve a conflict instead"),
  }),
  // Resolving changes only the subagent's own checkout.
  assess: async ({ resolve }, { task }) => ({ approval: resolve || worksInCheckout(task.state) ? "never" : "always" }),
  async propose({ task_id }, context) {
    const { subagent, changes } = await mergeableChangesOf(task_id, context);
    return { format: "diff", detail: await proposalFor(subagent, changes, context) };
  },
  async run({ task_id, resolve }, context) {
    if (resolve) return haveResolved(task_id, context);
    const { task, subagentChanges, approved, signal } = context;
    const { subagent, changes, into } = await mergeableChangesOf(task_id, context);
    if (approved !== undefined && approved !== (await proposalFor(subagent, changes, context)))
      throw new OutdatedApproval();
    must(await subagentChanges.merge(task.state, subagent.id, changes.version, signal));
    const where = worksInCheckout(task.state) ? "your checkout" : into;
    const left =
      changes.skipped.length > 0
        ? ` A branch cannot hold these, so they stay in its checkout:\n${skippedLines(changes).join("\n")}`
        : "";
    return defuse(`Merged ${count(changes.files.length, "file")} of ${label(subagent)} into ${where}.${left}`);
  },
});

async function haveResolved(
  reference: string,
  { task, call, subagentChanges, signal }: ActionContext,
): Promise<string> {
  const subagent = await task.transact((scope) => descendant(scope, reference));
  checkMayContinue(task.state, subagent);
  const continueWith = (text: string) => task.transact((scope) => continueSubagent(scope, subagent, call, text));
  must(await subagentChanges.resolve(subagent.id, continueWith, signal));
  return `${label(subagent)} is resolving the conflicts. Its outcome will reach you by itself. Then merge it again.`;
}

/** It throws what would refuse the merge, so that nobody is asked about one that cannot be made. */
async function mergeableChangesOf(reference: string, context: ActionContext) {
  const { subagent, changes } = await changesOf(reference, context);
  const { merge } = changes;
  if (!subagent.isolated)
    throw new ToolError(`${label(subagent)} has no checkout of its own, so there is nothing to merge.`);
  if (!subagent.outcome) throw new ToolError(`${label(subagent)} is still at work. Wait for it to end first.`);
  if (!merge) throw new ToolError(`${label(subagent)} has no unmerged work.`);
  if (merge.conflicts.length === 0) return { subagent, changes, into: merge.into };
  const advice =
    parentOf(subagent) === context.task.state.id
      ? "Call merge_subagent with resolve: true to have it resolve them."
      : "It is not your own subagent, so have its parent merge it, and then merge that one.";
  throw new ToolError(
    defuse(
      `Nothing was merged: its work conflicts with ${merge.into} in ${merge.conflicts.slice(0, LISTED_FILES).join(", ")}. ${advice}`,
    ),
  );
}

/** The version is in it, so that an approval covers even the part of a diff that is too long to show. */
async function proposalFor(
  subagent: TaskState,
  changes: Changes,
  { subagentChanges, signal }: ActionContext,
): Promise<string> {
  const { version, merge } = changes;
  const read = await subagentChanges.patch(subagent.id, { version }, signal);
  const patch = read.error
    ? read.error.message
    : cutToBytes(withoutBinaryData(read.value.patch), LIMITS.shownPatchBytes);
  return `Merge ${count(changes.files.length, "file")} of ${subagent.name ?? subagent.agent} into ${merge?.into} (version ${version})\n${patch}`;
}

const withoutBinaryData = (patch: string): string =>
  patch.replaceAll(/^GIT binary patch\n(?:(?!diff --git ).*\n)*/gm, "A binary file, or text that is not UTF-8\n");

const skippedLines = ({ skipped }: Changes): string[] =>
  skipped.slice(0, LISTED_FILES).map(({ path, reason }) => `${path}: ${reason}`);

function overviewOf(subagent: TaskState, changes: Changes): string {
  const { files, skipped, merge } = changes;
  const lines = files
    .slice(0, LISTED_FILES)
    .map(({ status, path, additions, deletions }) => `${status} ${path} (+${additions} -${deletions})`);
  const conflicts = merge?.conflicts.length
    ? `conflicts with ${merge.into} in ${merge.conflicts.join(", ")}`
    : "would merge cleanly";
  const standing = merge
    ? `Its work is not merged, and ${conflicts}.`
    : subagent.isolated
      ? "It has no unmerged work."
      : "It has no checkout of its own, so these are already in the files that it shares.";
  return [
    `${label(subagent)} has changed ${count(files.length, "file")}${subagent.outcome ? "" : " so far"}. ${standing}`,
    ...lines,
    ...(files.length > lines.length ? [`and ${files.length - lines.length} more`] : []),
    ...(skipped.length > 0 ? ["Not shown:", ...skippedLines(changes)] : []),
  ].join("\n");
}
