import { useState } from "react";
import { hasMoreToReview, tasksIn, toReview } from "@/components/data/backlogs";
import type { Board } from "@/components/data/board";
import { endingSeen, useMarkRead } from "@/components/data/read-marks";
import { useBoard } from "@/components/data/tasks";
import { Button } from "@/components/ui/button";
import { hasUnmergedWork } from "@/server/core/state";
import { EmptyList, HomeSection, ShowAll } from "./home-section";
import { ReviewRow } from "./review-row";
import { useStillList } from "./use-still-list";

const FIRST_ROWS = 5;

const reviewOf = (board: Board) => ({
  wanted: toReview(board),
  unread: tasksIn(board, "unread"),
  hasMore: hasMoreToReview(board),
  hasOlderUnread: board.overflows.includes("unread"),
});

/** The tasks that have ended unread, or with unmerged work. */
export function ToReview({ isFrozen }: { isFrozen: boolean }) {
  const { wanted = [], unread = [], hasMore, hasOlderUnread } = useBoard(reviewOf) ?? {};
  const { tasks, arrivals, show } = useStillList(wanted, isFrozen);
  const [showsAll, setShowsAll] = useState(false);
  const markRead = useMarkRead();
  // Those that wait to join the list have not been on screen.
  const listedUnread = unread.filter(({ id }) => tasks.some((task) => task.id === id));

  function markAllRead(): void {
    const allBefore = hasOlderUnread ? listedUnread.at(-1)?.endingToRead?.at : undefined;
    markRead({ marks: listedUnread.map(endingSeen), allBefore });
    show(tasks.filter((task) => hasUnmergedWork(task.mergeState)));
  }

  return (
    <HomeSection
      title="To review"
      figure={`${wanted.length}${hasMore ? "+" : ""}`}
      arrivals={arrivals}
      onShowArrivals={() => show(wanted)}
      action={
        listedUnread.length > 0 && (
          <Button look="link" onClick={markAllRead}>
            Mark all read
          </Button>
        )
      }
    >
      {tasks.length === 0 ? (
        <EmptyList>Runs that end come here until you have read them, and branches until they are merged.</EmptyList>
      ) : (
        <ul className="divide-y overflow-hidden rounded-lg border bg-card">
          {(showsAll ? tasks : tasks.slice(0, FIRST_ROWS)).map((task) => (
            <ReviewRow key={task.id} task={task} />
          ))}
        </ul>
      )}
      <ShowAll hidden={tasks.length - FIRST_ROWS} isOpen={showsAll} onToggle={() => setShowsAll(!showsAll)} />
    </HomeSection>
  );
}
