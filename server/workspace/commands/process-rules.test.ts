import { expect, test } from "vitest";
import { mayStart } from "./process-rules";

test.for([
  ["nothing", ["auto", "ask", "read_only"]],
  ["files", ["auto"]],
  ["filesAndGit", ["auto", "ask"]],
  [null, ["auto", "ask"]],
] as const)(
  "a process that was allowed to write %s starts only if the mode is still one of %j",
  ([mayWrite, modes]) => {
    expect((["auto", "ask", "read_only"] as const).filter((mode) => mayStart(mode, mayWrite))).toEqual(modes);
  },
);
