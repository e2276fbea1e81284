import { expect, test } from "vitest";
import { adviceOn, adviceOnEnd } from "./advice";

test.for([
  ["fatal: Unable to create '.git/index.lock': Read-only file system", "write_git"],
  ["error: could not write config file .git/config: Device or resource busy", "git's configuration or hooks"],
  ["warning: failed to remove .vscode/: Device or resource busy", "change or delete .vscode."],
  ["fatal: not a git repository: /home/user/main/.git/worktrees/code", "sandbox.read"],
  ["error: object directory /lender/.git/objects does not exist; check .git/objects/info/alternates", "sandbox.read"],
  ["cat: .env.test: Permission denied", "read, change or delete a .env file"],
  ["rm: cannot remove 'api/.env': Device or resource busy", "read, change or delete a .env file"],
  ["error: .envrc: unsupported file type\nfatal: cannot hash .envrc", "':!.env*'"],
  ["mv: cannot move 'api' to 'server': Device or resource busy", "move a folder"],
  ["fatal: destination path '.' already exists and is not an empty directory.", "give it a subfolder"],
  ["husky - Git hooks failed to install", "HUSKY=0"],
  ["Error: EACCES, at process.env.HOME", null],
  ["fatal: not a git repository (or any of the parent directories): .git", null],
] as const)("the advice on %j is %j", ([output, advice]) => {
  expect(adviceOn({ command: "git", output, mayWrite: "files", isCheckout: false })).toEqual(
    advice ? [expect.stringContaining(advice)] : [],
  );
});

test.for([
  ["git stash && npm test", "files", ["write_git"]],
  ["git stash", "nothing", ["read-only for this command"]],
  ["git stash", "filesAndGit", []],
  ["git stash list", "files", []],
] as const)("the advice on a silent %j that may write %s is %j", ([command, mayWrite, advice]) => {
  expect(adviceOn({ command, output: "", mayWrite, isCheckout: false })).toEqual(
    advice.map((each) => expect.stringContaining(each)),
  );
});

test.for([
  ["nohup npm start > /tmp/log 2>&1 &", 1],
  ["npm start & sleep 2", 1],
  ["npm start & sleep 2; curl localhost; kill %1", 0],
  ["make && curl 'localhost/?a=1&b=2' &> /tmp/log", 0],
] as const)("a model is told that what %j left running has ended: %i", ([command, notes]) => {
  expect(adviceOnEnd(command, false)).toHaveLength(notes);
});
