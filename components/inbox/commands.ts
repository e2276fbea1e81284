import { defineCommand, describeKeys } from "@/components/commands/registry";

export const NEXT_ITEM = defineCommand({ group: "Needs you", label: "Next item", keys: ["n"] });
export const OPEN_TASK = defineCommand({ group: "Needs you", label: "Open the item’s task", keys: ["o"] });
export const PICK_CHOICE = defineCommand({
  group: "Needs you",
  label: "Pick a question’s choice",
  keys: "123456789".split(""),
  keyOnly: true,
  forOperators: true,
});
describeKeys("Needs you", { "Reach its buttons. No key approves by itself": "Tab" }, { forOperators: true });
