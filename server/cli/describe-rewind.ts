import type { PreviewRewindReply } from "tiller-client";
import { stepsInWords } from "@/server/core/moments";
import { count } from "@/server/core/text";
import { brief } from "./describe";
import { describeSkipped } from "./describe-changes";
import { listed } from "./output";

type Said = PreviewRewindReply["kept"];

const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? [`${title}:`, listed(lines)] : []);

const saidLines = (said: Said): string[] =>
  said.map(({ id, author, standing, question, text }) => {
    const kind = question === null ? (standing ? "standing message" : "message") : "answer";
    return `${id}  ${kind} from ${brief(author.name)}: ${brief(text)}`;
  });

/** Which of the messages and answers since a step the model gets again, and which it does not. */
export function describeSaid({ kept, dropped = [] }: { kept: Said; dropped?: Said }, forget: string[]): string[] {
  const isForgotten = ({ id }: Said[number]) => forget.includes(id);
  return [
    ...section("Kept, unless you give --forget ID", saidLines(kept.filter((said) => !isForgotten(said)))),
    ...section("Dropped", saidLines([...kept.filter(isForgotten), ...dropped])),
  ];
}

function describeFiles({ files, conflicts, skipped, movesHead, filesProblem }: PreviewRewindReply): string[] {
  if (filesProblem) return [`Its files cannot go back, so it needs --no-files. ${filesProblem}`];
  const goingBack = files.map(({ action, path }) => `${action.padEnd("recreate".length)}  ${path}`);
  return [
    ...(files.length > 0 ? section("Files that go back", goingBack) : ["No file goes back."]),
    ...(movesHead ? ["The commits made since are taken off its branch."] : []),
    ...section("Someone else has changed the same lines since, so it needs --no-files", conflicts),
    ...(skipped.length > 0 ? ["Files that cannot go back:", describeSkipped(skipped)] : []),
  ];
}

/** All that a rewind does, and what it cannot take back. */
export function describeRewind(
  preview: PreviewRewindReply,
  { files, forget }: { files: boolean; forget: string[] },
): string {
  const { steps, subagents, lasting, commands } = preview;
  const undone = subagents.map(({ id, name, live }) => `${id}  ${brief(name)}${live ? ", which is cancelled" : ""}`);
  const stays = lasting.map(
    ({ taskId, step, tool, input }) => `step ${step} of ${taskId}: ${brief(`${tool} ${input}`)}`,
  );
  if (commands > 0)
    stays.push(`whatever ${count(commands, "command")} did over the network, or to files that git ignores`);
  return [
    steps.length > 0 ? `This undoes ${stepsInWords(steps)}.` : "This undoes no step.",
    ...(files ? describeFiles(preview) : ["Its files stay as they are."]),
    ...section("Subagents that are undone", undone),
    ...describeSaid(preview, forget),
    ...section("Cannot be undone", stays),
  ].join("\n");
}
