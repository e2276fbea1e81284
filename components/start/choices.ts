import { DEFAULT_AGENT } from "@/server/core/inputs";
import type { Setup } from "@/server/core/setup";
import type { FormValues } from "./form-values";

export type Offer = Pick<Setup, "defaultModel" | "workspaces"> & { providers: { name: string; ready: boolean }[] };

/** Whether a model, written as `provider:model`, has a provider that is ready for requests. */
export const hasProvider = ({ providers }: Offer, model: string): boolean =>
  providers.some(({ name, ready }) => ready && model.startsWith(`${name}:`) && model !== `${name}:`);

/**
 * The workspace, agent and model of a new task: what the person chose, as far as the server still offers it.
 * `listedModels` are the models that the providers are known to have.
 */
export function choicesOf(offer: Offer, listedModels: string[], form: FormValues) {
  const workspace = offer.workspaces.find(({ path }) => path === form.workspace) ?? offer.workspaces[0];
  const agents = workspace?.agents ?? [];
  const agentNamed = (wanted: string) => agents.find(({ name }) => name === wanted);
  const chosenModel = hasProvider(offer, form.model) ? form.model : undefined;
  // With no model set up, an agent that brings its own is the one that can start.
  const ownModelAgent = offer.defaultModel || chosenModel ? undefined : agents.find(({ external }) => external);
  const agent = agentNamed(form.agent) ?? ownModelAgent ?? agentNamed(DEFAULT_AGENT) ?? agents[0];
  const usualModel = agent?.model ?? offer.defaultModel ?? undefined;
  return {
    workspace,
    agent,
    /** The model that the server gives this agent unasked. */
    usualModel,
    /** Undefined for an external agent, and if no model is set up. */
    model: agent?.external ? undefined : (chosenModel ?? usualModel ?? listedModels[0]),
    /** What the person chose, and the server no longer offers. */
    gone: {
      workspace: form.workspace === workspace?.path ? "" : form.workspace,
      agent: form.agent === agent?.name ? "" : form.agent,
      model: chosenModel ? "" : form.model,
    },
  };
}

export type Choices = ReturnType<typeof choicesOf>;
