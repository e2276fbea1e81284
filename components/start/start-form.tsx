import { ChevronRight } from "lucide-react";
import { useState } from "react";
import { z } from "zod";
import { useDraftFiles } from "@/components/attachments/use-draft-files";
import { useTakesImages } from "@/components/data/attachments";
import { useStartTask } from "@/components/data/commands";
import { useMe } from "@/components/data/me";
import { useRequestId } from "@/components/data/request-id";
import { useModels } from "@/components/data/setup";
import { StoredValue, useStored } from "@/components/data/stored";
import { openAndFocusTask } from "@/components/navigation/open-task";
import { Button } from "@/components/ui/button";
import { Field } from "@/components/ui/field";
import { Hint } from "@/components/ui/keys";
import { ErrorNote } from "@/components/ui/notice";
import { Select } from "@/components/ui/select";
import { isImage } from "@/server/core/attachments";
import { DEFAULT_AGENT } from "@/server/core/inputs";
import { parseInput } from "@/server/core/reply";
import type { Setup } from "@/server/core/setup";
import { ApprovalsChoice } from "./approvals-choice";
import { Audience } from "./audience";
import { CheckoutChoice } from "./checkout-choice";
import { PromptBox } from "./prompt-box";
import { useSafeguards } from "./use-safeguards";
import { useWhenReady } from "./use-when-ready";

const field = z.string().default("");

const FormValues = z.object({
  prompt: field,
  agent: field,
  workspace: field,
  model: field,
  maxCostUsd: field,
  maxSteps: field,
  maxTokens: field,
  maxSeconds: field,
  priority: field,
  isolation: field,
  base: field,
  approvals: field,
  audience: field,
  schema: field,
});

const EMPTY = FormValues.parse({});

const storedForm = new StoredValue(FormValues, EMPTY);

const COUNTS = [
  ["maxSteps", "Most steps"],
  ["maxTokens", "Most tokens, including subagents"],
  ["maxSeconds", "Most seconds"],
] as const;

const numberIn = (text: string): number | undefined => (text ? Number(text) : undefined);

export function StartForm({ setup, focusPrompt }: { setup: Setup; focusPrompt: boolean }) {
  const start = useStartTask();
  const { alone } = useMe();
  const models = useModels(setup);
  const [form, setForm] = useStored("new-task", storedForm);
  const draft = useDraftFiles("new-task");
  const [otherModel, setOtherModel] = useState(false);
  const [fault, setFault] = useState<Error | null>(null);
  const idFor = useRequestId();
  const change = (fields: Partial<typeof form>) => setForm((before) => ({ ...before, ...fields }));
  const bind = (name: keyof typeof form, value = form[name]) => ({
    value,
    onChange: ({ target }: { target: { value: string } }) => change({ [name]: target.value }),
  });

  const workspace = setup.workspaces.find(({ path }) => path === form.workspace) ?? setup.workspaces[0];
  // With no model set up, an agent that brings its own is the one that can start.
  const ownModelAgent = workspace?.agents.find(({ external }) => external && !setup.defaultModel);
  const agentNamed = (wanted: string) => workspace?.agents.find(({ name }) => name === wanted);
  const agent = agentNamed(form.agent) ?? ownModelAgent ?? agentNamed(DEFAULT_AGENT) ?? workspace?.agents[0];
  const usualModel = agent?.model ?? setup.defaultModel;
  const typesModel = otherModel || (!usualModel && models.length === 0);
  const model = typesModel ? form.model.trim() : form.model || (usualModel ? "" : (models[0] ?? ""));
  const modelForImages = (draft.attachments.some(isImage) && !agent?.external && (model || usualModel)) || undefined;
  const takesImages = useTakesImages(modelForImages);
  const safeguards = useSafeguards(workspace?.path ?? "", form, agent);
  const submission = useWhenReady(safeguards.isLoading || draft.isUploading, submit);

  function submit(): void {
    if (start.isPending || !draft.check()) return;
    const outputSchema = form.schema.trim() ? parseInput(form.schema) : undefined;
    setFault(outputSchema === null ? new Error("The output schema is not a JSON object.") : null);
    if (outputSchema === null) return;
    const order = {
      agent: agent?.name ?? "",
      prompt: form.prompt,
      attachments: draft.attachments.map(({ id }) => id),
      workspace: workspace?.path,
      model: (!agent?.external && model) || undefined,
      limits: {
        maxCostUsd: agent?.external ? undefined : numberIn(form.maxCostUsd),
        maxSteps: numberIn(form.maxSteps),
        maxTokens: numberIn(form.maxTokens),
        maxSeconds: numberIn(form.maxSeconds),
      },
      priority: numberIn(form.priority),
      isolation: safeguards.isolated ? ("worktree" as const) : undefined,
      base: safeguards.base || undefined,
      approvals: safeguards.approvals,
      outputSchema,
      private: form.audience ? true : undefined,
    };
    start.mutate(
      { id: idFor(order), ...order },
      {
        onSuccess(task) {
          setForm(({ agent: kept, workspace: folder, model: chosen, maxCostUsd, isolation, approvals }) => ({
            ...EMPTY,
            agent: kept,
            workspace: folder,
            model: chosen,
            maxCostUsd,
            isolation,
            approvals,
          }));
          draft.remove(draft.files);
          openAndFocusTask(task.id);
        },
      },
    );
  }

  return (
    <form
      className="grid grid-cols-1 gap-x-3 gap-y-4 p-5 @md:grid-cols-2"
      onSubmit={(event) => {
        event.preventDefault();
        submission.run();
      }}
    >
      <PromptBox
        text={form.prompt}
        draft={draft}
        takesNoImages={takesImages ? undefined : modelForImages}
        workspace={workspace?.path}
        takesFocus={focusPrompt}
        onChange={(prompt) => change({ prompt })}
      />
      <Field label="Agent">
        {(id) => (
          <Select id={id} {...bind("agent", agent?.name)}>
            {workspace?.agents.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </Select>
        )}
      </Field>
      <Field label="Model">
        {(id) =>
          agent?.external ? (
            <input id={id} className="field" disabled value="" placeholder="As set in the agent itself" />
          ) : typesModel ? (
            <input id={id} className="field" placeholder="provider:model" spellCheck={false} {...bind("model")} />
          ) : (
            <Select
              id={id}
              value={model}
              onChange={(event) =>
                event.target.value === "other" ? setOtherModel(true) : bind("model").onChange(event)
              }
            >
              {usualModel && <option value="">{usualModel}</option>}
              {[...new Set([...models, model])].map(
                (name) => name && (name !== usualModel || name === model) && <option key={name}>{name}</option>,
              )}
              <option value="other">Another model…</option>
            </Select>
          )
        }
      </Field>
      <p className="col-span-full -mt-2.5 text-meta text-muted">{agent?.description}</p>
      <Field label="Working folder">
        {(id) => (
          <Select id={id} title={workspace?.path} {...bind("workspace", workspace?.path)}>
            {setup.workspaces.map(({ path }) => (
              <option key={path}>{path}</option>
            ))}
          </Select>
        )}
      </Field>
      <Field label="Budget in $, including subagents">
        {(id) => (
          <input
            id={id}
            type="number"
            min={0.01}
            step={0.01}
            disabled={agent?.external}
            placeholder={agent?.external ? "Not for this agent" : "No limit"}
            className="field"
            {...bind("maxCostUsd", agent?.external ? "" : form.maxCostUsd)}
          />
        )}
      </Field>
      <CheckoutChoice {...safeguards} onChange={change} />
      <ApprovalsChoice {...safeguards} onChange={(approvals) => change({ approvals })} />
      {!alone && <Audience {...bind("audience")} />}
      <details className="group col-span-full -my-1">
        <summary className="flex w-fit items-center gap-1 text-meta font-medium text-secondary">
          <ChevronRight className="size-3! group-open:rotate-90" /> More options
        </summary>
        <div className="mt-3 grid gap-x-3 gap-y-4 @md:grid-cols-2">
          {COUNTS.map(([name, label]) => (
            <Field key={name} label={label}>
              {(id) => (
                <input
                  id={id}
                  type="number"
                  min={1}
                  placeholder="The agent’s default"
                  className="field"
                  {...bind(name)}
                />
              )}
            </Field>
          ))}
          <Field label="Priority while it waits for its turn">
            {(id) => (
              <Select id={id} {...bind("priority")}>
                <option value="10">High</option>
                <option value="">Normal</option>
                <option value="-10">Low</option>
              </Select>
            )}
          </Field>
          {alone && <Audience {...bind("audience")} />}
          <Field label="JSON Schema for its result" wide>
            {(id) => (
              <textarea
                id={id}
                spellCheck={false}
                placeholder="None"
                className="field block font-mono text-code"
                {...bind("schema")}
              />
            )}
          </Field>
        </div>
      </details>
      <ErrorNote error={fault ?? start.error} className="col-span-full" />
      <div className="col-span-full flex items-center justify-between gap-4">
        <p className="text-meta text-muted">
          For another folder, start Tiller with <code>--workspace DIR</code>.
        </p>
        <Button type="submit" look="primary" size="form" busy={start.isPending || submission.isWaiting}>
          Start task <Hint>↵</Hint>
        </Button>
      </div>
    </form>
  );
}
