import { Command as List } from "cmdk";
import { Search } from "lucide-react";
import { useEffect, useState } from "react";
import { allCommands, canRun, runCommand, type Command } from "@/components/commands/registry";
import { lineageOf } from "@/components/data/board";
import { useSearch } from "@/components/data/reports";
import { useBoard } from "@/components/data/tasks";
import { openTask } from "@/components/navigation/open-task";
import { Dialog } from "@/components/ui/dialog";
import { plain } from "@/components/ui/format";
import { Key } from "@/components/ui/keys";
import { ErrorNote } from "@/components/ui/notice";
import { StatusIcon } from "@/components/ui/status-icon";
import { isInSpans } from "@/server/core/lineage";
import { nameOf } from "@/server/core/views";
import { keysOf } from "./keys-of";

const SEARCH_DELAY_MS = 120;
const MOST_TASKS = 8;

const ITEM =
  "flex min-h-field cursor-pointer items-center gap-2 rounded-md px-2 py-1 data-[selected=true]:bg-accent-tint";
const GROUP =
  "[&_[cmdk-group-heading]]:px-2 [&_[cmdk-group-heading]]:py-1.5 [&_[cmdk-group-heading]]:text-meta [&_[cmdk-group-heading]]:text-muted";

/** A task's name after those of its ancestors. Where there is too little room, theirs are cut short first. */
function TaskPath({ path, after }: { path: string[]; after?: string }) {
  const ancestors = path.slice(0, -1).map((name) => `${plain(name)} › `);
  return (
    <span className="flex min-w-0 flex-1 *:overflow-hidden *:text-ellipsis *:whitespace-pre">
      <span>{ancestors.join("")}</span>
      <span className={ancestors.length > 0 ? "max-w-3/4 shrink-0" : undefined}>{plain(path.at(-1) ?? "")}</span>
      <span className="shrink-0">{after}</span>
    </span>
  );
}

function CommandKeys({ command }: { command: Command }) {
  const keys = keysOf(command);
  return keys && <Key>{keys}</Key>;
}

/** `onPick` closes the palette, and then does what was picked. */
export function Palette({ onPick }: { onPick: (action?: () => void) => void }) {
  const [typed, setTyped] = useState("");
  const [settled, setSettled] = useState("");
  const query = typed.trim();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(query.length > 1 ? query : ""), SEARCH_DELAY_MS);
    return () => clearTimeout(timer);
  }, [query]);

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
      .slice(0, MOST_TASKS)
      .map((task) => ({
        id: task.id,
        activity: task.activity,
        path: lineageOf(board, task.id).map(nameOf),
      })),
  );
  const search = useSearch(settled);
  const undone = useBoard((board) =>
    search.data
      ?.filter(({ taskId, step }) => isInSpans(board.tasks.get(taskId)?.undoneSteps ?? [], step))
      .map(({ taskId, seq }) => `${taskId} ${seq}`),
  );

  return (
    <Dialog bare wide title="Search, or run a command" onClose={() => onPick()}>
      <List label="Search, or run a command" shouldFilter={false} loop>
        <div className="flex items-center gap-2 border-b px-3">
          <Search className="text-muted" />
          <List.Input
            value={typed}
            onValueChange={setTyped}
            maxLength={200}
            placeholder="Search tasks and transcripts, or run a command"
            className="h-11 w-full text-body outline-none"
          />
        </div>
        <ErrorNote error={search.error ?? search.failureReason} className="p-3" />
        <List.List className="max-h-[60vh] overflow-y-auto p-1">
          <List.Empty className="p-4 text-center text-muted">
            {search.isFetching || (query.length > 1 && query !== settled) ? "Searching…" : "Nothing found"}
          </List.Empty>
          {tasks && tasks.length > 0 && (
            <List.Group heading="Tasks" className={GROUP}>
              {tasks.map(({ id, activity, path }) => (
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
          {query && search.data && search.data.length > 0 && (
            <List.Group heading="In transcripts" className={GROUP}>
              {search.data.map(({ taskId, seq, step, path, excerpt: [before, match, after] }) => (
                <List.Item
                  key={`${taskId} ${seq}`}
                  value={`${taskId} ${seq}`}
                  onSelect={() => onPick(() => openTask({ taskId, step }))}
                  className={ITEM}
                >
                  <span className="min-w-0 grow">
                    <span className="block truncate">
                      {plain(before)}
                      <mark className="bg-transparent font-semibold text-accent">{plain(match)}</mark>
                      {plain(after)}
                    </span>
                    <span className="flex text-meta text-secondary">
                      <TaskPath
                        path={path}
                        after={` · step ${step}${undone?.includes(`${taskId} ${seq}`) ? ", undone" : ""}`}
                      />
                    </span>
                  </span>
                </List.Item>
              ))}
            </List.Group>
          )}
        </List.List>
      </List>
    </Dialog>
  );
}
