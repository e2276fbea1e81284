import type { AgentOption } from "@/server/core/agent-options";
import type { CommandOf } from "@/server/core/commands";
import { refuse } from "@/server/core/refusal";
import { abilitiesOf } from "@/server/core/state";
import { headline } from "@/server/core/text";
import { unsupported, type Decision, type Verdict } from "./decision";

/** Finds an item by its key, or else by its key or its name in any letter case. */
function find<T extends { name: string }>(items: T[], keyOf: (item: T) => string, wanted: string): T | undefined {
  const isWanted = (text: string) => text.toLowerCase() === wanted.trim().toLowerCase();
  return (
    items.find((item) => keyOf(item) === wanted) ?? items.find((item) => isWanted(keyOf(item)) || isWanted(item.name))
  );
}

const notOffered = (what: string, offered: string[]) =>
  refuse("invalid_input", `The agent offers no ${what}. It has: ${headline(offered.join(", "), 600)}.`);

/** Records a person's choices among an external agent's own options. Its driver then puts them to the agent. */
export function chooseOptions(decision: Decision, command: CommandOf<"chooseOptions">): Verdict {
  const { task } = decision;
  if (!task.external) return refuse("invalid_input", "agentOptions: only an external agent has options of its own.");
  if (command.by.kind !== "person") return refuse("forbidden", "Only a person can change an agent's options.");
  if (task.outcome && !abilitiesOf(task).resume) return unsupported(task, "cannot be started again from here");
  const { options = [] } = task.external;
  const wanted = Object.entries(command.values ?? {});
  if (command.model !== undefined) {
    const model = options.find(({ kind }) => kind === "model");
    if (!model) return unsupported(task, "has offered no choice of model, and picks one in its own settings");
    wanted.unshift([model.id, command.model]);
  }
  for (const [id, value] of wanted) {
    if (options.length === 0) return unsupported(task, "has offered no options");
    const option = find(options, (each) => each.id, id);
    const refusal = option
      ? choose(decision, option, value, command)
      : notOffered(
          `option "${headline(id, 100)}"`,
          options.map((each) => each.id),
        );
    if (refusal) return refusal;
  }
}

function choose(
  decision: Decision,
  option: AgentOption,
  wanted: string,
  { by, role }: CommandOf<"chooseOptions">,
): Verdict {
  const offered = find(option.values, ({ value }) => value, wanted);
  if (!offered) {
    const values = option.values.map(({ value }) => value);
    return notOffered(`"${headline(wanted, 100)}" for ${option.name}`, values);
  }
  if (decision.task.external?.chosen?.some(({ id, value }) => id === option.id && value === offered.value)) return;
  if (offered.unavailable) return refuse("invalid_input", `${offered.name} cannot be chosen. ${offered.unavailable}`);
  if (offered.widens && role !== "owner")
    return refuse(
      "forbidden",
      `Only an owner can choose ${offered.name}, since the agent may then act without asking.`,
    );
  const { value, name: valueName } = offered;
  decision.emit({ type: "option.chosen", by, option: option.id, name: option.name, value, valueName });
}
