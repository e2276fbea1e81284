import { defineAgent } from "@/server/config/agent-spec";

export const DEMO_MODEL = "demo:scripted";

/** The scripted model picks its script by the agent's name, which it reads from these instructions. */
const demoAgent = (name: string, description: string, tools?: string[]) =>
  defineAgent({
    name,
    description,
    instructions: `You play ${name}.`,
    model: DEMO_MODEL,
    tools,
    can_delegate: name === "demo-lead",
  });

export const DEMO_AGENTS = [
  demoAgent("demo-lead", "Leads the demo's audit"),
  demoAgent("demo-auth", "Reviews sign-in code"),
  demoAgent("demo-sql", "Reviews database queries"),
  demoAgent("demo-deps", "Reviews dependencies", ["read_file", "write_file"]),
  demoAgent("demo-fix", "Fixes what the others found", ["read_file", "edit_file", "write_file"]),
];

/** The fixes are made in a checkout and reviewed afterwards, so they need no approvals. The note on dependencies does. */
export const DEMO_RULES = ["edit_file", "write_file(packages/*)"];

export const ASK_FOR_FIXES = "Then have a fourth fix what it can in a checkout, for me to review.";

const ASK_FOR_AUDIT =
  "Audit this shop's code for security problems. Use one subagent each for sign-in, SQL and dependencies.";

export const demoTask = (canMerge: boolean) => ({
  agent: "demo-lead",
  name: "Demo audit",
  prompt: canMerge ? `${ASK_FOR_AUDIT} ${ASK_FOR_FIXES}` : ASK_FOR_AUDIT,
});
