import { expect, test } from "vitest";
import { importsIn } from "./imports";

test.each([
  ["@AGENTS.md", ["AGENTS.md"]],
  ["See @docs/a.md, and @./b.md#style.\n- @my\\ notes.md\n@docs/a.md", ["docs/a.md", "./b.md", "my notes.md"]],
  ["Write to a@example.com, or use `npm i @types/node` @ home", []],
  ["```\n@one.md\n```\n~~~~\n@two.md\n~~~\n~~~~\n@three.md", ["three.md"]],
  ["<!--\n@one.md\n-->\n<!-- @two.md --> @three.md\n```x``` @four.md", ["three.md", "four.md"]],
])("the imports of %j", (text, paths) => expect(importsIn(text)).toEqual(paths));
