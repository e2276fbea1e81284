import { Command as List } from "cmdk";
import { Search } from "lucide-react";
import { useState, type KeyboardEvent } from "react";
import { allCommands, canRun, runCommand, type Command } from "@/components/commands/registry";
import { lineageOf } from "@/components/data/board";
import { useBoard } from "@/components/data/tasks";
import { openTask } from "@/components/navigation/open-task";
import { Dialog } from "@/components/ui/dialog";
import { plain } from "@/components/ui/format";
import { isEnter, Key } from "@/components/ui/keys";
import { ErrorNote } from "@/components/ui/notice";
import { StatusIcon } from "@/components/ui/status-icon";
import { nameOf } from "@/server/core/views";
import { keysOf } from "./keys-of";
import { GROUP, ITEM, TaskPath } from "./parts";
import { TranscriptHits } from "./transcript-hits";
import { useTranscriptSearch } from "./use-transcript-search";

const MOST_TASKS = 8;

function CommandKeys({ command }: { command: Command }) {
  const keys = keysOf(command);
  return keys && <Key>{keys}</Key>;
}

/** `onPick` closes the palette, and then does what was picked. */
export function Palette({ onPick }: { onPick: (action?: () => void) => void }) {
  const [typed, setTyped] = useState("");
  const query = typed.trim();
  const search = useTranscriptSearch(query, ({ taskId, step }) => onPick(() => openTask({ taskId, step })));

  const words = query.toLowerCase().split(/\s+/);
  const fits = (text: string) => words.every((word) => text.toLowerCase().includes(word));
  // Read before the dialog opens and takes the focus, on which some commands depend.
  const [available] = useState(() => allCommands().filter((command) => !command.keyOnly && canRun(command)));
  // The shortest match is the closest, so "pause" means this task before it means everything.
  const commands = available
    .filter(({ label }) => fits(label))
    .toSorted((a, b) => (query ? a.label.length - b.label.length : 0));
  const tasks = useBoard((board) =>
    [...board.tasks.values()]
      .filter((task) => query && fits(nameOf(task)))
      .toSorted((a, b) => (a.createdAt < b.createdAt ? 1 : -1))
      .slice(0, MOST_TASKS + 1)
      .map((task) => ({
        id: task.id,
        activity: task.activity,
        path: lineageOf(board, task.id).map(nameOf),
      })),
  );

  function takeEarlyEnter(event: KeyboardEvent): void {
    if (isEnter(event) && search.isSearching && !tasks?.length && commands.length === 0) search.openFirstWhenFound();
  }

  return (
    <Dialog bare wide title="Search, or run a command" onClose={() => onPick()}>
      <List label="Search, or run a command" shouldFilter={false} loop>
        <div className="flex items-center gap-2 border-b px-3">
          <Search className="text-muted" />
          <List.Input
            value={typed}
            onValueChange={setTyped}
            onKeyDown={takeEarlyEnter}
            maxLength={200}
            placeholder="Search tasks and transcripts, or run a command"
            className="h-11 w-full text-body outline-none"
          />
        </div>
        <ErrorNote error={search.error} className="p-3" />
        <List.List className="max-h-[60vh] overflow-y-auto p-1">
          <List.Empty className="p-4 text-center text-muted">
            {search.isSearching ? "Searching…" : "Nothing found"}
          </List.Empty>
          {tasks && tasks.length > 0 && (
            <List.Group
              heading={tasks.length > MOST_TASKS ? `Tasks: the latest ${MOST_TASKS} that match` : "Tasks"}
              className={GROUP}
            >
              {tasks.slice(0, MOST_TASKS).map(({ id, activity, path }) => (
                <List.Item key={id} value={id} onSelect={() => onPick(() => openTask({ taskId: id }))} className={ITEM}>
                  <StatusIcon kind={activity.kind} />
                  <TaskPath path={path} />
                  <span className="max-w-2/5 truncate text-meta text-secondary">{plain(activity.text)}</span>
                </List.Item>
              ))}
            </List.Group>
          )}
          {commands.length > 0 && (
            <List.Group heading="Commands" className={GROUP}>
              {commands.map((command) => (
                <List.Item
                  key={command.label}
                  value={command.label}
                  onSelect={() => onPick(() => runCommand(command))}
                  className={ITEM}
                >
                  <span className="mr-auto">{command.label}</span>
                  <CommandKeys command={command} />
                </List.Item>
              ))}
            </List.Group>
          )}
          <TranscriptHits search={search} />
        </List.List>
      </List>
    </Dialog>
  );
}
