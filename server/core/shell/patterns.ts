import type { SimpleCommand } from "./syntax";

const names = (text: string) => new Set(text.split(" "));

/** Programs whose first argument says what they do: a subcommand, a target or a script. */
const LED_BY_ARGUMENT = names(
  "bash bun bundle cargo composer dash deno docker dotnet gh git go gradle just kubectl make mix mvn node npm npx perl php pip pnpm poetry python rake ruby sh tsx uv uvx yarn zsh",
);

/** After these, the next argument says that too, as in `npm run build`. */
const LEADS_ON = names("-m compose dlx exec run x");

/** Programs and subcommands that destroy, publish or run whatever they are given. One call says nothing of the next. */
const TOO_WIDE = names(
  ". awk branch checkout chmod chown clean command config cp curl dd env eval find gc kill ln mv nice nohup pkill publish push rebase reflog reset restore rm rmdir rsync scp sed setsid shred source ssh stash sudo switch tag tee timeout truncate unlink update-ref watch wget worktree xargs",
);

/** A program without its folder and its version: `python` for `.venv/bin/python3.12`. */
const programIn = (word: string): string => word.replace(/^.*\//s, "").replace(/(?<=[a-z])\d[\d.]*$/, "");

const needsNextWord = (word: string): boolean => LED_BY_ARGUMENT.has(programIn(word)) || LEADS_ON.has(word);

/** The start that a command shares with those like it, such as `npm run build`. Null if only itself is safe to allow. */
export function leadingWordsOf({ text, words }: SimpleCommand): string | null {
  const leading = words?.slice(0, words.findIndex((word) => !needsNextWord(word)) + 1) ?? [];
  const last = leading.at(-1) ?? "";
  if (TOO_WIDE.has(programIn(last)) || !/^[\w@.][\w@./:-]*$/.test(last)) return null;
  // A rule is matched against the command as it is written, so a quoted word cannot lead.
  return `${text} `.startsWith(`${leading.join(" ")} `) ? leading.join(" ") : null;
}
