import type { AgentOption } from "@/server/core/agent-options";
import { headline } from "@/server/core/text";
import type { ConfigOption, SessionReply } from "./wire";

const MOST_OPTIONS = 20;
const MOST_VALUES = 500;
const LONGEST_ID = 200;

/** The categories and ids of the options that have no bearing on what an agent asks about. */
const HARMLESS = /^(model|model_config|thought_level|speed|collaboration_mode|(reasoning_)?effort)$/;

export type Offered = AgentOption & {
  /** How it is set: as a config option of either type, or by the older request for it. */
  setBy: "id" | "boolean" | "session/set_mode" | "session/set_model";
  isHarmless: boolean;
};

type RawValue = { value?: string; name?: string; description?: string };

const SWITCH = [
  { value: "true", name: "On" },
  { value: "false", name: "Off" },
];

const isId = (id: string | undefined): id is string => id !== undefined && id.length <= LONGEST_ID;

function valuesFrom(raw: RawValue[] = []): AgentOption["values"] {
  const values = raw.flatMap(({ value, name, description }) =>
    isId(value)
      ? { value, name: headline(name || value, 100), ...(description && { description: headline(description, 200) }) }
      : [],
  );
  return [...new Map(values.map((each) => [each.value, each])).values()].slice(0, MOST_VALUES);
}

export function fromConfigOptions(options: ConfigOption[]): Offered[] {
  const idOf = (option: ConfigOption) => option.id ?? option.configId;
  const theOneFor = (kind: string) =>
    options.find((option) => idOf(option) === kind) ?? options.find(({ category }) => category === kind);
  return options.slice(0, MOST_OPTIONS).flatMap((option): Offered | [] => {
    const { name, category = "", currentValue } = option;
    const id = idOf(option);
    const value = currentValue?.toString();
    if (!isId(id) || !isId(value)) return [];
    const kind = option === theOneFor("model") ? "model" : option === theOneFor("mode") ? "mode" : "other";
    const isSwitch = typeof currentValue === "boolean";
    return {
      id,
      name: headline(name || id, 100),
      kind,
      value,
      values: isSwitch ? SWITCH : valuesFrom(option.options?.flatMap((each) => each.options ?? each)),
      setBy: isSwitch ? "boolean" : "id",
      isHarmless: kind !== "mode" && (HARMLESS.test(category) || HARMLESS.test(id)),
    };
  });
}

/** The older `modes` and `models`, as options. */
export function fromOlderFields({ modes, models }: SessionReply): Offered[] {
  const offered: Offered[] = [];
  if (models && isId(models.currentModelId))
    offered.push({
      id: "model",
      name: "Model",
      kind: "model",
      value: models.currentModelId,
      values: valuesFrom(models.availableModels?.map((model) => ({ ...model, value: model.modelId }))),
      setBy: "session/set_model",
      isHarmless: true,
    });
  if (modes && isId(modes.currentModeId))
    offered.push({
      id: "mode",
      name: "Mode",
      kind: "mode",
      value: modes.currentModeId,
      values: valuesFrom(modes.availableModes?.map((mode) => ({ ...mode, value: mode.id }))),
      setBy: "session/set_mode",
      isHarmless: false,
    });
  return offered;
}

/** The method and the parameters, but for the session's id, that give an option a value. */
export function requestToSet({ id, setBy }: Pick<Offered, "id" | "setBy">, value: string): [string, object] {
  if (setBy === "session/set_mode") return [setBy, { modeId: value }];
  if (setBy === "session/set_model") return [setBy, { modelId: value }];
  const typed = setBy === "boolean" ? value === "true" : value;
  return ["session/set_config_option", { configId: id, type: setBy, value: typed }];
}
