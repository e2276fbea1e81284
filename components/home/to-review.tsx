import { useState } from "react";
import { hasMoreToReview, marksForAll, toReview } from "@/components/data/backlogs";
import { useMarkRead } from "@/components/data/read-marks";
import { useBoard } from "@/components/data/tasks";
import { Button } from "@/components/ui/button";
import { hasUnmergedWork } from "@/server/core/state";
import { EmptyList, HomeSection, ShowAll } from "./home-section";
import { ReviewRow } from "./review-row";
import { useStillList } from "./use-still-list";

const FIRST_ROWS = 5;

/** The tasks that have ended unread, or with unmerged work. */
export function ToReview({ isFrozen }: { isFrozen: boolean }) {
  const wanted = useBoard(toReview) ?? [];
  const hasMore = useBoard(hasMoreToReview);
  const { tasks, arrivals, show } = useStillList(wanted, isFrozen);
  const [showsAll, setShowsAll] = useState(false);
  const markRead = useMarkRead();
  // Those that wait to join the list have not been on screen.
  const all = useBoard((board) => marksForAll(board, tasks));

  function markAllRead(): void {
    if (all) markRead(all);
    show(tasks.filter((task) => hasUnmergedWork(task.mergeState)));
  }

  return (
    <HomeSection
      title="To review"
      figure={`${wanted.length}${hasMore ? "+" : ""}`}
      arrivals={arrivals}
      onShowArrivals={() => show(wanted)}
      action={
        Boolean(all?.marks.length) && (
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
