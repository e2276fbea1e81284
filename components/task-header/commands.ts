import { defineCommand } from "@/components/commands/registry";

const group = "This task";

export const PIN = defineCommand({ group, label: "Pin or unpin", keys: ["p"] });
export const PAUSE = defineCommand({ group, label: "Pause", keys: ["P"], forOperators: true });
export const RESUME = defineCommand({ group, label: "Resume", keys: ["R"], forOperators: true });
export const WRAP_UP = defineCommand({ group, label: "Wrap up", forOperators: true });
export const CANCEL = defineCommand({ group, label: "Cancel…", keys: ["X"], forOperators: true });
export const RETRY = defineCommand({ group, label: "Retry", forOperators: true });
export const RETRY_ON_MODEL = defineCommand({ group, label: "Retry on another model…", forOperators: true });
export const RENAME = defineCommand({ group, label: "Rename…", forOperators: true });
export const CHANGE_MODEL = defineCommand({ group, label: "Change the model…", forOperators: true });
export const CHANGE_APPROVALS = defineCommand({
  group,
  label: "Change the approvals (ask, auto or read only)…",
  forOperators: true,
});
export const CHANGE_AGENT_OPTIONS = defineCommand({
  group,
  label: "Change the agent’s model or mode…",
  forOperators: true,
});
export const EXPORT_MARKDOWN = defineCommand({ group, label: "Export the run as Markdown" });
export const EXPORT_JSON = defineCommand({ group, label: "Export the run as JSON" });
export const ARCHIVE = defineCommand({ group, label: "Archive or restore the run", forOperators: true });
export const DELETE_RUN = defineCommand({ group, label: "Delete the run…", forOperators: true });
