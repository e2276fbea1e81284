import { expect, test } from "vitest";
import { adviceOn } from "./advice";

test.for([
  ["fatal: Unable to create '.git/index.lock': Read-only file system", "write_git"],
  ["error: could not write config file .git/config: Device or resource busy", "git's configuration or hooks"],
  ["warning: failed to remove .vscode/: Device or resource busy", "change or delete .vscode."],
  ["fatal: not a git repository: /home/user/main/.git/worktrees/code", "sandbox.read"],
  ["error: object directory /lender/.git/objects does not exist; check .git/objects/info/alternates", "sandbox.read"],
  ["fatal: not a git repository (or any of the parent directories): .git", null],
] as const)("the advice on %j is %j", ([output, advice]) => {
  expect(adviceOn({ command: "git", output, mayWrite: "files", isCheckout: false })).toEqual(
    advice ? [expect.stringContaining(advice)] : [],
  );
});
