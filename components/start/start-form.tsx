import { useId, useRef, useState, type ReactNode } from "react";
import { useStartTask } from "@/components/data/commands";
import { newRequestId } from "@/components/data/http";
import { useModels } from "@/components/data/setup";
import { useStored } from "@/components/data/stored";
import { Button } from "@/components/ui/button";
import { hasMod, Hint, isEnter, modKey } from "@/components/ui/keys";
import { navigate, taskPath } from "@/components/ui/link";
import { ErrorNote } from "@/components/ui/notice";
import { Select } from "@/components/ui/select";
import type { Setup } from "@/server/core/setup";

function Field({ label, wide, children }: { label: string; wide?: boolean; children: (id: string) => ReactNode }) {
  const id = useId();
  return (
    <div className={wide ? "col-span-full" : "min-w-0"}>
      <label htmlFor={id} className="mb-1.5 block text-meta font-medium text-secondary">
        {label}
      </label>
      {children(id)}
    </div>
  );
}

export function StartForm({ setup }: { setup: Setup }) {
  const start = useStartTask();
  const models = useModels(setup);
  const [form, setForm] = useStored("new-task", { prompt: "", agent: "", workspace: "", model: "", budget: "" });
  const [otherModel, setOtherModel] = useState(false);
  const attempt = useRef({ id: "", body: "" });
  const bind = (name: keyof typeof form, value = form[name]) => ({
    value,
    onChange: ({ target }: { target: { value: string } }) => setForm((before) => ({ ...before, [name]: target.value })),
  });

  const workspace = setup.workspaces.find(({ path }) => path === form.workspace) ?? setup.workspaces[0];
  const agent = workspace?.agents.find(({ name }) => name === form.agent) ?? workspace?.agents[0];
  const usualModel = agent?.model ?? setup.defaultModel;
  const typesModel = otherModel || (!usualModel && models.length === 0);
  const model = typesModel ? form.model.trim() : form.model || (usualModel ? "" : (models[0] ?? ""));

  function submit(): void {
    const limits = form.budget ? { maxCostUsd: Number(form.budget) } : undefined;
    const order = {
      agent: agent?.name ?? "",
      prompt: form.prompt,
      workspace: workspace?.path,
      model: model || undefined,
      limits,
    };
    const body = JSON.stringify(order);
    if (attempt.current.body !== body) attempt.current = { id: newRequestId(), body };
    start.mutate(
      { id: attempt.current.id, ...order },
      {
        onSuccess(task) {
          setForm((before) => ({ ...before, prompt: "" }));
          navigate(taskPath(task.id));
        },
      },
    );
  }

  return (
    <form
      className="grid gap-x-3 gap-y-4 p-5 @md:grid-cols-2"
      onSubmit={(event) => {
        event.preventDefault();
        submit();
      }}
    >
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
          typesModel ? (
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
      <Field label="Prompt" wide>
        {(id) => (
          <textarea
            id={id}
            required
            placeholder="Audit this repo for security problems. Use one subagent each for auth, dependencies and SQL."
            className="field block field-sizing-content max-h-80 min-h-24 py-2 text-body"
            onKeyDown={(event) => isEnter(event) && hasMod(event) && event.currentTarget.form?.requestSubmit()}
            {...bind("prompt")}
          />
        )}
      </Field>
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
            placeholder="No limit"
            className="field"
            {...bind("budget")}
          />
        )}
      </Field>
      <ErrorNote error={start.error} className="col-span-full" />
      <div className="col-span-full flex items-center justify-between gap-4">
        <p className="text-meta text-muted">
          For another folder, start Tiller with <code>--workspace DIR</code>.
        </p>
        <Button type="submit" look="primary" size="form" disabled={start.isPending}>
          Start task <Hint>{`${modKey()}↵`}</Hint>
        </Button>
      </div>
    </form>
  );
}
