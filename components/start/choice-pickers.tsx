import { Bot, Cpu, Folder } from "lucide-react";
import { splitPath } from "@/components/mentions/fuzzy";
import type { Setup } from "@/server/core/setup";
import type { Choices } from "./choices";
import type { ChangeForm } from "./form-values";
import { Picker } from "./picker";

/** No model has this name, since it has no provider. */
const TYPE_A_MODEL = "other";

const LONGEST_WHOLE_NAME = 18;

/** A long name loses its provider, since the models of one provider differ only at the end of their names. */
const shortNameOf = (model: string): string =>
  model.length > LONGEST_WHOLE_NAME ? model.replace(/^[^:]*:(.*\/)?/, "") : model;

type Props = Choices & { setup: Setup; listedModels: string[]; onChange: ChangeForm; onTypeModel: () => void };

/** The pickers for the agent, the model and the workspace. */
export function ChoicePickers(props: Props) {
  const { setup, workspace, agent, onChange } = props;
  const path = workspace?.path ?? "";
  return (
    <>
      <Picker
        label="Agent"
        Icon={Bot}
        shown={agent?.name ?? "No agent"}
        help={agent?.description ?? ""}
        value={agent?.name ?? ""}
        onChange={(name) => onChange({ agent: name })}
      >
        {workspace?.agents.map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
      </Picker>
      <ModelPicker {...props} />
      <Picker
        label="Workspace"
        Icon={Folder}
        shown={splitPath(path).name || path}
        help={`It works on ${path}. Settings lists the workspaces.`}
        value={path}
        onChange={(chosen) => onChange({ workspace: chosen, base: "" })}
      >
        {setup.workspaces.map((each) => (
          <option key={each.path} value={each.path}>
            {each.path}
          </option>
        ))}
      </Picker>
    </>
  );
}

function ModelPicker({ agent, model, usualModel, listedModels, onChange, onTypeModel }: Props) {
  const isExternal = agent?.external ?? false;
  const names = [...new Set([usualModel, ...listedModels, model])].filter((name) => name !== undefined);
  return (
    <Picker
      label="Model"
      Icon={Cpu}
      shown={model ? shortNameOf(model) : isExternal ? "Its own model" : "No model"}
      help={isExternal ? "This agent picks its model in its own settings." : model ? `It runs on ${model}.` : ""}
      value={model ?? ""}
      // The usual model is not remembered by name, so that the form follows a change of the default.
      onChange={(name) =>
        name === TYPE_A_MODEL ? onTypeModel() : onChange({ model: name === usualModel ? "" : name })
      }
    >
      {!model && <option value="">{isExternal ? "As set in the agent itself" : "No model"}</option>}
      {!isExternal && (
        <>
          {names.map((name) => (
            <option key={name}>{name}</option>
          ))}
          <option value={TYPE_A_MODEL}>Another model…</option>
        </>
      )}
    </Picker>
  );
}
