import { GitFork } from "lucide-react";
import { useState } from "react";
import { ApiError } from "@/components/data/http";
import { useRequestId } from "@/components/data/request-id";
import {
  askToFork,
  stopAsking,
  stopsSubagents,
  useRewind,
  useRewindPreview,
  useWouldRedo,
} from "@/components/data/rewinds";
import { openTask } from "@/components/navigation/open-task";
import { useOpenTaskAddress } from "@/components/navigation/task-address";
import { ModelInput } from "@/components/task-header/model-input";
import { Button } from "@/components/ui/button";
import { FormDialog } from "@/components/ui/form-dialog";
import { plain } from "@/components/ui/format";
import { ErrorNote, Skeleton } from "@/components/ui/notice";
import { stepsInWords } from "@/server/core/moments";
import type { RewindPreview } from "@/server/core/rewinds";
import { nameOf } from "@/server/core/views";
import { blocksFiles, Files, Lasting, Subagents } from "./effects";
import { ifGiven, MessageField, StepField, type Draft } from "./fields";
import { Panel } from "./panel";
import { idsAmong, SaidChoices, SaidText } from "./said";

const NO_LONGER_LATEST = new Error("That rewind is no longer the latest. It was undone, or another followed it.");

/** With `undo`, it takes back the latest rewind, which may itself be an undo. */
export function RewindDialog({ undo, ...draft }: Draft & { undo: boolean }) {
  const { task, step, text, onText, dropped, onDropped } = draft;
  const facts = useRewindPreview(task.id, undo ? { undo } : { step });
  const rewind = useRewind(task.id);
  const wouldRedo = useWouldRedo(task);
  const address = useOpenTaskAddress();
  const idFor = useRequestId();
  const [wantsFiles, setWantsFiles] = useState(true);
  // The rewind itself changes the preview, and makes the server refuse the next one.
  const [sent, setSent] = useState<RewindPreview>();
  // An undo is of the rewind that the dialog first showed, whatever the preview comes to say.
  const [undoes, setUndoes] = useState<string>();
  if (undoes === undefined && facts.data?.undoes !== undefined) setUndoes(facts.data.undoes);
  const problem = facts.error ?? (undo && facts.data && facts.data.undoes !== undoes ? NO_LONGER_LATEST : null);
  const preview = rewind.isPending ? sent : problem ? undefined : facts.data;
  const fault = rewind.isPending ? null : problem;
  const isRefused = fault instanceof ApiError && fault.code !== "unavailable";
  const files = wantsFiles && !(preview && blocksFiles(preview));
  const busy = rewind.isPending || facts.isPlaceholderData;

  function submit(value: (name: string) => string): void {
    if (!preview || busy) return;
    const choices = undo ? { undo, undoes } : { step, text: ifGiven(text), model: ifGiven(value("model")) };
    // The id leaves out what follows from the preview, which a first try that arrived has changed.
    const id = idFor({ ...choices, dropped, wantsFiles });
    setSent(preview);
    rewind.mutate({ id, ...choices, files, forget: idsAmong(preview.kept, dropped) }, { onSuccess });
  }

  function onSuccess(): void {
    if (!undo) onText("");
    stopAsking();
    // After a reload, the step in the address would open the fold that has just closed over it.
    if (address?.taskId === task.id && address.step) openTask({ taskId: task.id });
  }

  const verb = undo ? (wouldRedo ? "Redo" : "Undo") : "Rewind";
  return (
    <FormDialog
      title={`${undo ? `${verb} the rewind of` : verb} ${plain(nameOf(task))}`}
      confirm={files ? verb : `${verb} without the files`}
      decline="Not now"
      busy={busy}
      disabled={!preview}
      error={fault ? null : rewind.error}
      onSubmit={submit}
      onClose={stopAsking}
    >
      {!undo && <StepField label="Take this step again" {...draft} />}
      <ErrorNote error={fault} />
      {isRefused && !undo && (
        <Button look="tinted" className="self-start" onClick={() => askToFork(task.id, step)}>
          <GitFork /> Fork from step {step} instead…
        </Button>
      )}
      {!preview && !fault && <Skeleton label="Looking at what would go back" />}
      {preview && (
        <>
          <p className="text-secondary">
            {preview.steps.length > 0 ? `This undoes ${stepsInWords(preview.steps)}.` : "No step is undone."} You can
            take that back, but what was spent stays spent
            {stopsSubagents(preview) && ", and a subagent that is stopped stays stopped"}.
          </p>
          <Files preview={preview} wanted={wantsFiles} onWanted={setWantsFiles} />
          <Subagents subagents={preview.subagents} />
          <SaidChoices
            title="It is still told these. Clear one to drop it."
            said={preview.kept}
            dropped={dropped}
            onChange={onDropped}
          />
          {preview.kept.some(({ id, standing }) => standing && dropped.includes(id)) && (
            <p className="rounded-md bg-amber-tint px-3 py-2 text-meta text-amber">
              If a standing message was sent to this task, dropping it ends it for every subagent too. An undo does not
              put it back in force.
            </p>
          )}
          {preview.dropped.length > 0 && (
            <Panel title="These were sent with the rewind, and go with it">
              {preview.dropped.map((said) => (
                <SaidText key={said.id} said={said} isDropped />
              ))}
            </Panel>
          )}
          <Lasting taskId={task.id} preview={preview} />
        </>
      )}
      {!undo && (
        <div hidden={isRefused} className="flex flex-col gap-3">
          <MessageField {...draft} />
          <ModelInput label="Another model" current={task.model} isOptional />
        </div>
      )}
    </FormDialog>
  );
}
