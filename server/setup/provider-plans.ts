import { removeVariable, setVariable } from "@/server/config/edit-env";
import { valueAt, yamlData, type YamlPath } from "@/server/config/edit-yaml";
import { addressRecord, addressVariable, boundVariable, isBoundVariable } from "@/server/config/key-variables";
import type { Config } from "@/server/config/load";
import {
  isReady,
  keyVariablesOf,
  locateModel,
  shownAddress,
  vendorsWithoutKey,
  type Provider,
} from "@/server/config/providers";
import { accept, refuse, type Result } from "@/server/core/refusal";
import type { NewKey, NewServer, ChangedServer } from "@/server/core/setup-changes";
import { DEMO_MODEL } from "@/server/demo/agents";
import type { Present } from "./editor";
import { yamlStep, type EnteredKey, type Plan, type Step } from "./plan";

// The changes to providers and to the default model. Each writes fixed keys, so none can name a command.

const noSuchProvider = (name: string) => refuse("not_found", `There is no provider "${name}".`);

const addressChanged = (provider: Provider) =>
  refuse(
    "conflict",
    `Nothing was saved, because the address of ${provider.name} has changed to ${shownAddress(provider)}. Check that, and try again.`,
  );

const offered = ({ providers }: Config): Provider[] => [...providers, ...vendorsWithoutKey(providers)];

const fieldOf = (provider: string, key: string): YamlPath => ["providers", provider, key];

/** The step that saves a key, tied to its address. */
const settingKey = ({ key, variable, address }: EnteredKey): Step => ({
  file: "env",
  edit(text) {
    const withKey = setVariable(text, variable, key);
    if (isBoundVariable(variable)) return withKey;
    return setVariable(withKey, addressVariable(variable), addressRecord(key, shownAddress({ baseUrl: address })));
  },
});

const removingKey = (variable: string): Step => ({
  file: "env",
  edit: (text) => [variable, addressVariable(variable)].reduce(removeVariable, text),
});

/** Says that a key which a provider has stopped using is still saved. */
function notesOnOldKey({ name, keyVariable }: Provider, { providers, savedVariables, envFile }: Config): string[] {
  const isInUse = providers.some((now) => now.name === name && now.keyVariable === keyVariable);
  return keyVariable && !isInUse && savedVariables.has(keyVariable) ? [`${keyVariable} is still in ${envFile}.`] : [];
}

/** Says that a provider whose key was removed has found another. */
function notesOnOtherKey(name: string, { providers, savedVariables, envFile }: Config): string[] {
  const variable = providers.find((now) => now.name === name && now.key !== null)?.keyVariable;
  if (!variable) return [];
  return [
    `${name} still has a key, since ${savedVariables.has(variable) ? envFile : "the server’s environment"} sets ${variable}.`,
  ];
}

/** The step that gives a provider an entry in tiller.yaml, if Tiller has found it by itself so far. */
function declaring({ name, spec, isDeclared }: Provider): Step[] {
  const { type, base_url, context_window } = spec;
  const entry = { type, ...(base_url && { base_url }), ...(context_window && { context_window }) };
  return isDeclared ? [] : [yamlStep([["providers", name], entry])];
}

/** Whether anything but this provider reads its key's variable. */
function sharesVariable({ config, yaml }: Present, { name, keyVariable }: Provider): boolean {
  const isReadBy = (other: Provider) => other.name !== name && keyVariablesOf(other.spec).includes(keyVariable ?? "");
  return offered(config).some(isReadBy) || yaml.includes(`\${${keyVariable}}`);
}

/** The step that deletes a key that the dashboard saved for this provider alone. */
function discardingKey(present: Present, provider: Provider): Step[] {
  const { keyVariable } = provider;
  return keyVariable && isBoundVariable(keyVariable) && !sharesVariable(present, provider)
    ? [removingKey(keyVariable)]
    : [];
}

/** The step that removes the default model if it is this provider's. */
function forgettingDefault({ yaml }: Present, name: string): Step[] {
  const chosen = valueAt(yamlData(yaml), ["default_model"]);
  return typeof chosen === "string" && chosen.startsWith(`${name}:`) ? [yamlStep([["default_model"], undefined])] : [];
}

export function saveKey(present: Present, name: string, { key, shownAddress: address }: NewKey): Result<Plan> {
  const provider = offered(present.config).find((known) => known.name === name);
  if (!provider) return noSuchProvider(name);
  if (shownAddress(provider) !== address) return addressChanged(provider);
  const { keyVariable: usual, baseUrl } = provider;
  // A variable that is not plainly a key's may be one of Tiller's own settings.
  const keepsVariable = usual?.endsWith("_KEY") && !sharesVariable(present, provider);
  const variable = usual && keepsVariable ? usual : boundVariable(name, baseUrl);
  const entered = { key, variable, address: baseUrl };
  const renaming = [
    ...declaring(provider),
    yamlStep([fieldOf(name, "api_key_env"), variable]),
    ...discardingKey(present, provider),
  ];
  return accept({
    steps: [settingKey(entered), ...(variable === usual ? [] : renaming)],
    audit: { action: "key.saved", detail: `${name}, for ${address}` },
    entered,
    test: { provider: name },
    notes: (saved) => notesOnOldKey(provider, saved),
  });
}

export function removeKey(present: Present, name: string): Result<Plan> {
  const { providers, savedVariables, envFile } = present.config;
  const provider = providers.find((known) => known.name === name);
  if (!provider) return noSuchProvider(name);
  const { keyVariable: variable, isDeclared } = provider;
  if (!variable || !savedVariables.has(variable))
    return refuse(
      "conflict",
      `${envFile} has no key for ${name}. A key in the server’s environment cannot be removed here.`,
    );
  if (sharesVariable(present, provider))
    return refuse("conflict", `Something else in the configuration reads ${variable} too. Edit ${envFile} by hand.`);
  const isHidden = savedVariables.get(variable) === "hidden";
  return accept({
    steps: [
      ...(isDeclared || isHidden ? [] : forgettingDefault(present, name)),
      // A vendor's entry keeps the variable's name, or it would fall back on a key that was meant for something else.
      ...(provider.spec.type === "openai-compatible" && !isHidden
        ? [yamlStep([fieldOf(name, "api_key_env"), undefined])]
        : []),
      removingKey(variable),
    ],
    audit: { action: "key.removed", detail: name },
    notes: (saved) => notesOnOtherKey(name, saved),
  });
}

export function addServer({ config }: Present, { name, address, key, contextWindow }: NewServer): Result<Plan> {
  const taken = [...offered(config).map((provider) => provider.name), DEMO_MODEL.split(":")[0] ?? ""];
  const variable = boundVariable(name, address);
  // Names that differ only in case, or in _ and -, would share a key's variable.
  if (taken.some((other) => boundVariable(other, address) === variable))
    return refuse("conflict", `There is a provider named "${name}" already. Choose another name.`);
  const entered = key ? { key, variable, address } : undefined;
  const entry = {
    type: "openai-compatible",
    base_url: address,
    ...(key && { api_key_env: variable }),
    ...(contextWindow && { context_window: contextWindow }),
  };
  return accept({
    steps: [...(entered ? [settingKey(entered)] : []), yamlStep([["providers", name], entry])],
    audit: { action: "provider.added", detail: `${name}, at ${address}${key ? ", with a key" : ""}` },
    entered,
    test: { provider: name },
  });
}

export function changeServer(present: Present, name: string, fields: ChangedServer): Result<Plan> {
  const provider = present.config.providers.find((known) => known.name === name);
  if (!provider) return noSuchProvider(name);
  if (provider.spec.type !== "openai-compatible")
    return refuse("unsupported", `${name} is not an OpenAI-compatible server. Change it in ${present.config.file}.`);
  if (shownAddress(provider) !== fields.shownAddress) return addressChanged(provider);
  const { address = provider.baseUrl, key, contextWindow } = fields;
  const moves = address !== provider.baseUrl;
  const entered = key ? { key, variable: boundVariable(name, address), address } : undefined;
  // A server whose address was edited by hand may be going back to the one that its key is for.
  const keepsKey = !moves || provider.keyVariable === boundVariable(name, address);
  const variable = entered?.variable ?? (keepsKey ? provider.keyVariable : null);
  const shown = shownAddress({ baseUrl: address });
  const losesKey = !variable && provider.key !== null;
  return accept({
    steps: [
      ...(entered ? [settingKey(entered)] : []),
      ...declaring(provider),
      yamlStep(
        [fieldOf(name, "base_url"), moves ? address : provider.spec.base_url],
        [fieldOf(name, "api_key_env"), variable ?? undefined],
        [fieldOf(name, "context_window"), contextWindow ?? undefined],
      ),
      ...(variable === provider.keyVariable ? [] : discardingKey(present, provider)),
    ],
    audit: { action: "provider.changed", detail: `${name}, at ${shown}${key ? ", with a new key" : ""}` },
    entered,
    test: { provider: name },
    notes: (saved) => [
      ...(losesKey ? ["Its key was for the old address, so it now has none."] : []),
      ...notesOnOldKey(provider, saved),
    ],
  });
}

export function removeProvider(present: Present, name: string): Result<Plan> {
  const provider = present.config.providers.find((known) => known.name === name);
  if (!provider) return noSuchProvider(name);
  if (!provider.isDeclared) return refuse("conflict", `${name} is not in tiller.yaml: Tiller has found it by itself.`);
  return accept({
    steps: [
      ...forgettingDefault(present, name),
      yamlStep([["providers", name], undefined]),
      ...discardingKey(present, provider),
    ],
    audit: { action: "provider.removed", detail: name },
    notes: (saved) => notesOnOldKey(provider, saved),
  });
}

export function chooseDefaultModel({ config }: Present, model: string): Result<Plan> {
  const located = locateModel(config.providers, model);
  if (typeof located === "string") return refuse("invalid_input", located);
  if (!isReady(located.provider)) return refuse("invalid_input", `${located.provider.name} has no key yet.`);
  return accept({
    steps: [yamlStep([["default_model"], model])],
    audit: { action: "default_model.changed", detail: model },
    test: { provider: located.provider.name, model: located.id },
  });
}
