import type { SimpleCommand } from "./syntax";

const names = (text: string) => new Set(text.split(" "));

/** Programs whose first argument says what they do: a subcommand, a target or a script. */
const LED_BY_ARGUMENT = names(
  "bash bun bundle cargo composer deno docker dotnet gh git go gradle just kubectl make mix mvn node npm npx perl php pip pip3 pnpm poetry python python3 rake ruby sh tsx uv uvx yarn zsh",
);

/** After these, the next argument says that too, as in `npm run build`. */
const LEADS_ON = names("-m compose dlx exec run x");

/** Programs and subcommands that destroy, publish or run whatever they are given. One call says nothing of the next. */
const TOO_WIDE = names(
  "awk checkout chmod chown clean command config cp curl dd env eval exec find kill ln mv nice nohup pkill publish push reset restore rm rmdir rsync scp sed source ssh sudo tee timeout wget xargs .",
);

/** The start that a command shares with those like it, such as `npm run build`. Null if only itself is safe to allow. */
export function leadingWordsOf({ text, words }: SimpleCommand): string | null {
  const [program = "", first = ""] = words ?? [];
  const name = program.split("/").at(-1) ?? "";
  const length = LED_BY_ARGUMENT.has(name) ? (LEADS_ON.has(first) ? 3 : 2) : 1;
  const leading = words?.slice(0, length) ?? [];
  const last = leading.at(-1) ?? "";
  if (leading.length < length || TOO_WIDE.has(name) || TOO_WIDE.has(last) || !/^[\w@.][\w@./:-]*$/.test(last))
    return null;
  // A rule is matched against the command as it is written, so a quoted word cannot lead.
  return `${text} `.startsWith(`${leading.join(" ")} `) ? leading.join(" ") : null;
}
