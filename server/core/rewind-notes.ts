import type { LastingCall, RestoredFiles } from "./rewinds";
import { defuse, headline } from "./text";
import type { Author } from "./vocabulary";
import { describe, tillerLine, WRAP_UP_OVER } from "./wording";

// What a model is told of a rewind or a fork.

const LISTED = 20;

function listed(title: string, lines: string[]): string | false {
  const more = lines.length > LISTED ? [`and ${lines.length - LISTED} more`] : [];
  const items = [...lines.slice(0, LISTED), ...more].map((line) => `- ${defuse(headline(line, 300))}`);
  return lines.length > 0 && [tillerLine(title), ...items].join("\n");
}

const SAID_SINCE = "What you were told after this point follows. It still holds, but what you did about it is gone";

/** It is also true once that rewind has been undone. */
export const REWOUND_ABOVE =
  "A task above you was rewound, so your changes may no longer be in the files. Read a file again before you rely on it.";

type Rewound = {
  by: Author;
  isUndo: boolean;
  /** Null if the files were to stay as they are. */
  files: RestoredFiles | null;
  lasting: LastingCall[];
  /** The ids of the subagents' questions that it hears of again, and that have closed. */
  closedQuestions: string[];
  endsInWrapUp: boolean;
  retells: boolean;
};

export function rewindNote({ by, isUndo, files, lasting, closedQuestions, endsInWrapUp, retells }: Rewound): string {
  const what = isUndo
    ? `${describe(by)} rewound you to an earlier step, and has now taken that back. What you did in between is undone.`
    : `${describe(by)} rewound you to this point. You had gone further, and those steps are undone.`;
  const folder = files
    ? "What they changed in your files has been taken back, but for files that git ignores."
    : "Your files were left as those steps had changed them, so read a file again before you rely on it.";
  return [
    tillerLine(`${what} ${folder}`),
    listed("these could not be taken back", files?.left.map(({ path, reason }) => `${path}: ${reason}`) ?? []),
    listed(
      "these calls of the undone steps keep their effects",
      lasting.map(({ tool, input }) => `${tool} ${input}`),
    ),
    listed("these questions of your subagents, which you read below, need no answer any more", closedQuestions),
    endsInWrapUp && tillerLine(WRAP_UP_OVER),
    retells && tillerLine(SAID_SINCE),
  ]
    .filter(Boolean)
    .join("\n");
}

type Forked = { by: Author; hadSubagents: boolean; hasShell: boolean; endsInWrapUp: boolean; retells: boolean };

export function forkNote({ by, hadSubagents, hasShell, endsInWrapUp, retells }: Forked): string {
  return [
    `${describe(by)} made you as a fork of the task above. That task is separate from you, and you carry on from this point in your own way.`,
    hadSubagents && "The subagents that were started above are out of your reach, and will tell you nothing more.",
    hasShell && "You have none of that task's background processes, and your /tmp is empty.",
    endsInWrapUp && WRAP_UP_OVER,
    retells &&
      "The messages and answers that follow include those that the other task got after this point. They hold for you too.",
  ]
    .flatMap((line) => (line ? tillerLine(line) : []))
    .join("\n");
}
