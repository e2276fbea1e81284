import { PathList, pathRows } from "@/components/changes/confirm-dialog";
import { useTask } from "@/components/data/tasks";
import { plain, withInvisiblesShown } from "@/components/ui/format";
import { shownPath } from "@/server/core/plain-text";
import type { LastingCall, RewindPreview } from "@/server/core/rewinds";
import { count } from "@/server/core/text";
import { nameOf } from "@/server/core/views";
import { Panel } from "./panel";

// What a rewind would do, and what it cannot.

const MOST_ROWS = 50;

const ACTIONS = { restore: "is changed back", delete: "is deleted", recreate: "comes back" };

export const blocksFiles = ({ conflicts, filesProblem }: RewindPreview): boolean =>
  conflicts.length > 0 || filesProblem !== null;

type FilesProps = { preview: RewindPreview; wanted: boolean; onWanted: (wanted: boolean) => void };

export function Files({ preview, wanted, onWanted }: FilesProps) {
  const { files, conflicts, filesProblem, movesHead } = preview;
  if (blocksFiles(preview))
    return (
      <>
        <p role="alert" className="rounded-md bg-amber-tint px-3 py-2 text-meta wrap-anywhere text-amber">
          Its files cannot go back. {plain(filesProblem ?? "Someone else has changed the same lines since.")} You can
          still take back its history, and leave every file as it is.
        </p>
        <PathList title={`${count(conflicts.length, "file")} in conflict`} rows={pathRows(conflicts)} />
      </>
    );
  if (files.length === 0 && !movesHead) return <p className="text-meta text-muted">No file has to go back.</p>;
  return (
    <div className="flex flex-col gap-1.5">
      {wanted && (
        <PathList
          title={`${count(files.length, "file goes", "files go")} back`}
          rows={files.map(({ path, action }) => ({ path, aside: ACTIONS[action] }))}
        />
      )}
      {wanted && movesHead && (
        <p className="text-meta text-secondary">Its branch goes back to the commit that it had then.</p>
      )}
      <label className="flex w-fit items-center gap-2 text-meta text-secondary max-md:min-h-9">
        <input
          type="checkbox"
          checked={!wanted}
          onChange={() => onWanted(!wanted)}
          className="size-3.5 accent-accent-solid"
        />
        Leave the files as they are
      </label>
    </div>
  );
}

export function Subagents({ subagents }: Pick<RewindPreview, "subagents">) {
  if (subagents.length === 0) return null;
  return (
    <Panel title={`${count(subagents.length, "subagent is", "subagents are")} undone`}>
      {subagents.map(({ id, name, live }) => (
        <p key={id} className="flex justify-between gap-3 py-px">
          {plain(name)} <span className="shrink-0 text-muted">{live ? "is stopped" : "has ended"}</span>
        </p>
      ))}
    </Panel>
  );
}

const KINDS: Record<LastingCall["kind"], string> = {
  mcp: "an MCP call",
  unsandboxed: "outside the sandbox",
  network: "over the network",
  subagent: "to a subagent that stays",
};

function Call({ taskId, call }: { taskId: string; call: LastingCall }) {
  const caller = useTask(call.taskId);
  const where = call.taskId !== taskId && caller ? `${plain(nameOf(caller))}, step` : "Step";
  return (
    <div className="py-px">
      <p className="truncate font-mono text-code">{withInvisiblesShown(`${call.tool} ${call.input}`)}</p>
      <p className="text-muted">
        {where} {call.step}, {KINDS[call.kind]}
      </p>
    </div>
  );
}

export function Lasting({
  taskId,
  preview: { lasting, commands, skipped },
}: {
  taskId: string;
  preview: RewindPreview;
}) {
  if (lasting.length + commands + skipped.length === 0) return null;
  const others = Math.max(0, lasting.length - MOST_ROWS) + Math.max(0, skipped.length - MOST_ROWS);
  return (
    <Panel title="Cannot be undone">
      {commands > 0 && <p className="py-px">Whatever {count(commands, "command")} did to files that git ignores</p>}
      {lasting.slice(0, MOST_ROWS).map((call, index) => (
        // oxlint-disable-next-line react/no-array-index-key -- a step can make the same call twice
        <Call key={index} taskId={taskId} call={call} />
      ))}
      {skipped.slice(0, MOST_ROWS).map(({ path, reason }) => (
        <div key={`${path} ${reason}`} className="py-px">
          {path !== "." && <bdi className="font-mono text-code">{shownPath(path)}</bdi>}
          <p className="text-muted">{shownPath(reason)}</p>
        </div>
      ))}
      {others > 0 && <p className="text-muted">and {count(others, "other")}</p>}
    </Panel>
  );
}
