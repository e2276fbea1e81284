import { defineCommand } from "@/components/commands/registry";

// These are defined apart from the tab, which loads late, so that the key sheet always lists them.

const group = "Changes";

export const SHOW_CHANGES = defineCommand({ group, label: "Show the changes", keys: ["d"] });
export const NEXT_FILE = defineCommand({ group, label: "Next file", keys: ["J"] });
export const PREVIOUS_FILE = defineCommand({ group, label: "Previous file", keys: ["K"] });
export const TOGGLE_VIEWED = defineCommand({ group, label: "Mark the file as viewed, or not", keys: ["V"] });
export const TOGGLE_FOLDED = defineCommand({ group, label: "Fold or unfold the file", keys: ["Z"] });
export const TOGGLE_SPLIT = defineCommand({ group, label: "Split or unified diff", keys: ["s"] });
export const FILTER_FILES = defineCommand({ group, label: "Filter the files", keys: ["F"] });
export const CHOOSE_STEPS = defineCommand({ group, label: "Choose the steps", keys: ["S"] });
export const COMMENT_ON_LINE = defineCommand({ group, label: "Comment on a line", keys: ["C"], forOperators: true });
export const MARK_ALL_VIEWED = defineCommand({ group, label: "Mark all files as viewed" });
export const MERGE = defineCommand({ group, label: "Merge…", keys: ["M"], forOperators: true });
export const DISCARD = defineCommand({ group, label: "Discard its work, or remove its checkout…", forOperators: true });
export const REVERT_FILE = defineCommand({ group, label: "Revert the file…", forOperators: true });
export const REVERT_ALL = defineCommand({ group, label: "Revert all files…", forOperators: true });
export const COPY_BRANCH = defineCommand({ group, label: "Copy the branch name" });
export const COPY_PATCH = defineCommand({ group, label: "Copy the patch" });
export const DOWNLOAD_PATCH = defineCommand({ group, label: "Download the patch" });
export const FIND_IN_DIFF = defineCommand({ group, label: "Find in the diff", localKeys: "ModF" });
