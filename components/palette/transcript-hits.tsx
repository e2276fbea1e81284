import { clsx } from "clsx";
import { Command as List } from "cmdk";
import { useBoard } from "@/components/data/tasks";
import { plain } from "@/components/ui/format";
import { isInSpans } from "@/server/core/lineage";
import type { SearchHit } from "@/server/core/reports";
import { GROUP, ITEM, TaskPath } from "./parts";
import type { TranscriptSearch } from "./use-transcript-search";

/** The hits of earlier words stay in sight while new ones are searched for, but cannot be picked. */
export function TranscriptHits({
  search: { hits, isSearching, hasOlder, loadOlder, open },
}: {
  search: TranscriptSearch;
}) {
  const rows = hasOlder ? [...hits, null] : hits;
  if (rows.length === 0) return null;
  return (
    // The list selects its first item only when items mount, so new hits get a new group.
    <List.Group key={String(isSearching)} heading="In transcripts" className={GROUP}>
      {rows.map((hit, index) => (
        <List.Item
          // By position, so that the first older hit takes over the selection from the row that asked for it.
          key={index}
          value={`hit ${index}`}
          disabled={isSearching}
          onSelect={() => (hit ? open(hit) : loadOlder())}
          className={clsx(ITEM, isSearching && "opacity-60")}
        >
          {hit ? <Hit {...hit} /> : <span className="font-medium text-accent">Show older results</span>}
        </List.Item>
      ))}
    </List.Group>
  );
}

function Hit({ taskId, step, path, excerpt: [before, match, after] }: SearchHit) {
  const isUndone = useBoard(({ tasks }) => isInSpans(tasks.get(taskId)?.undoneSteps ?? [], step));
  return (
    <span className="min-w-0 grow">
      <span className="block truncate">
        {plain(before)}
        <mark className="bg-transparent font-semibold text-accent">{plain(match)}</mark>
        {plain(after)}
      </span>
      <span className="flex text-meta text-secondary">
        <TaskPath path={path} after={` · step ${step}${isUndone ? ", undone" : ""}`} />
      </span>
    </span>
  );
}
