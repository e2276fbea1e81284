import { z } from "zod";

// The choices that an external agent offers, such as its model and its mode.

const OptionValue = z.object({
  value: z.string(),
  name: z.string(),
  description: z.string().optional(),
  widens: z.boolean().optional().describe("The agent may ask less than it was set up to. Only an owner can choose it"),
  unavailable: z.string().optional().describe("Why nobody can choose it"),
});
export type OptionValue = z.infer<typeof OptionValue>;

export const AgentOption = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.enum(["model", "mode", "other"]),
  value: z.string().describe("The one that the agent has confirmed"),
  values: z.array(OptionValue),
});
export type AgentOption = z.infer<typeof AgentOption>;

/** A person's choice. It is kept, for the agent's next process, until the agent refuses it or moves on from it. */
export const OptionChoice = z.object({ id: z.string(), value: z.string(), pending: z.boolean() });
export type OptionChoice = z.infer<typeof OptionChoice>;

/** An option without its values, of which there can be hundreds. */
export const OptionSummary = AgentOption.omit({ values: true }).extend({
  valueName: z.string(),
  pending: z.string().nullable().describe("A value that a person has chosen, and the agent has yet to confirm"),
});
export type OptionSummary = z.infer<typeof OptionSummary>;

export const OptionView = OptionSummary.extend({ values: AgentOption.shape.values });
export type OptionView = z.infer<typeof OptionView>;

export const nameOfValue = ({ values }: AgentOption, value: string): string =>
  values.find((offered) => offered.value === value)?.name ?? value;

type Known = { options?: AgentOption[]; chosen?: OptionChoice[] };

export const optionViews = ({ options = [], chosen = [] }: Known = {}): OptionView[] =>
  options.map((option) => ({
    ...option,
    valueName: nameOfValue(option, option.value),
    pending: chosen.find(({ id, pending }) => pending && id === option.id)?.value ?? null,
  }));

export const optionSummaries = (known?: Known): OptionSummary[] =>
  optionViews(known).map(({ values: _values, ...summary }) => summary);
