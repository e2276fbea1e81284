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
];

export const DEMO_TASK = {
  agent: "demo-lead",
  name: "Demo audit",
  prompt: "Audit this shop's code for security problems. Use one subagent each for sign-in, SQL and dependencies.",
};
