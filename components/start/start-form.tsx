import { useRef, useState } from "react";
import { useDraftFiles } from "@/components/attachments/use-draft-files";
import { useTakesImages } from "@/components/data/attachments";
import { useStartTask } from "@/components/data/commands";
import { useStoredRequestId } from "@/components/data/request-id";
import { useModels } from "@/components/data/setup";
import { openAndFocusTask } from "@/components/navigation/open-task";
import { cautionAbout } from "@/components/ui/approval-words";
import { Button } from "@/components/ui/button";
import { Hint } from "@/components/ui/keys";
import { ErrorNote } from "@/components/ui/notice";
import { isImage } from "@/server/core/attachments";
import type { Setup } from "@/server/core/setup";
import { ChoicePickers } from "./choice-pickers";
import { choicesOf, hasProvider } from "./choices";
import { keptAfterStart, useFormValues, type ChangeForm } from "./form-values";
import { MoreOptions, MoreOptionsButton } from "./more-options";
import { GoneNote, NoModelNote, Note } from "./notes";
import { OptionError, readOptions } from "./options";
import { PromptBox } from "./prompt-box";
import { ApprovalsPicker, CheckoutPicker } from "./safeguard-pickers";
import { TypedModelDialog } from "./typed-model-dialog";
import { useSafeguards } from "./use-safeguards";
import { useWhenReady } from "./use-when-ready";

/** The box that starts a task. Lists and help open below it, so nothing around it may clip what overflows. */
export function StartForm({ setup, focusPrompt }: { setup: Setup; focusPrompt: boolean }) {
  const start = useStartTask();
  const listedModels = useModels(setup);
  const [form, setForm] = useFormValues();
  const draft = useDraftFiles("new-task");
  const [showsOptions, setShowsOptions] = useState(false);
  const [typesModel, setTypesModel] = useState(false);
  const [optionError, setOptionError] = useState<OptionError | null>(null);
  const requestId = useStoredRequestId("new-task-request");
  const element = useRef<HTMLFormElement>(null);

  const choices = choicesOf(setup, listedModels, form);
  const { workspace, agent, model, usualModel } = choices;
  const safeguards = useSafeguards(workspace?.path ?? "", form, agent);
  const takesBudget = !agent?.external;
  const applicable = { ...form, base: safeguards.base, maxCostUsd: takesBudget ? form.maxCostUsd : "" };
  const gone = { ...choices.gone, base: safeguards.goneBase };
  const lacksModel = !agent?.external && !(model && hasProvider(setup, model));
  const caution = safeguards.approvals && cautionAbout(safeguards.approvals, safeguards.isolated);
  const modelForImages = draft.attachments.some(isImage) ? model : undefined;
  const takesImages = useTakesImages(modelForImages);
  const submission = useWhenReady(safeguards.isLoading || draft.isUploading, submit);

  const change: ChangeForm = (fields) => {
    if (optionError && optionError.field in fields) setOptionError(null);
    setForm((before) => ({ ...before, ...fields }));
  };

  function forgetGone(): void {
    change(Object.fromEntries(Object.entries(gone).flatMap(([field, name]) => (name ? [[field, ""]] : []))));
  }

  function submit(): void {
    if (start.isPending || !draft.check()) return;
    const options = readOptions(applicable);
    if (options instanceof OptionError) {
      setOptionError(options);
      return setShowsOptions(true);
    }
    setOptionError(null);
    const order = {
      agent: agent?.name ?? "",
      prompt: form.prompt,
      attachments: draft.attachments.map(({ id }) => id),
      workspace: workspace?.path,
      model: model === usualModel ? undefined : model,
      isolation: safeguards.isolated ? ("worktree" as const) : undefined,
      approvals: safeguards.approvals,
      ...options,
    };
    // The form's error note shows a failure.
    start.mutateAsync({ id: requestId.idFor(order), ...order }).then(onStarted, () => {});
  }

  /** It is called also if the person has left the page meanwhile. Its `form` and `draft` are those that were sent. */
  function onStarted({ id }: { id: string }): void {
    requestId.forget(id);
    forgetGone();
    draft.remove(draft.files);
    const kept = setForm((now) => keptAfterStart(now, form.prompt));
    // The rest of what is being typed would otherwise go into the new task's composer.
    if (element.current && kept.prompt === "") openAndFocusTask(id);
  }

  const error = optionError ?? start.error;
  return (
    <>
      <form
        ref={element}
        aria-label="Start a task"
        className="@container"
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
          choices={
            <ChoicePickers
              {...choices}
              setup={setup}
              listedModels={listedModels}
              onChange={change}
              onTypeModel={() => setTypesModel(true)}
            />
          }
          safeguards={
            <>
              <CheckoutPicker {...safeguards} onChange={change} />
              <ApprovalsPicker {...safeguards} onChange={change} />
            </>
          }
          buttons={
            <>
              <MoreOptionsButton
                form={applicable}
                isOpen={showsOptions}
                onClick={() => setShowsOptions(!showsOptions)}
              />
              <Button
                type="submit"
                look="primary"
                aria-label="Start task"
                className="ml-auto max-md:px-3.5"
                busy={start.isPending || submission.isWaiting}
              >
                Start <Hint>↵</Hint>
              </Button>
            </>
          }
        >
          {showsOptions && (
            <MoreOptions
              form={applicable}
              safeguards={safeguards}
              takesBudget={takesBudget}
              error={optionError}
              onChange={change}
            />
          )}
          <div className="flex flex-col gap-1.5 border-t px-3 py-2 empty:hidden">
            {lacksModel ? <NoModelNote model={model} error={error} /> : <ErrorNote error={error} />}
            <GoneNote gone={gone} onDismiss={forgetGone} />
            {caution && <Note>{caution}</Note>}
          </div>
        </PromptBox>
      </form>
      {typesModel && (
        <TypedModelDialog
          setup={setup}
          current={model ?? ""}
          onChoose={(name) => change({ model: name })}
          onClose={() => setTypesModel(false)}
        />
      )}
    </>
  );
}
