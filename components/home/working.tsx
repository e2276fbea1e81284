import { useMemo, useState } from "react";
import { flatten, isLive } from "@/components/data/board";
import { overlapLabels, useOverlaps } from "@/components/data/overlaps";
import { useForest } from "@/components/data/tasks";
import { spend } from "@/components/ui/format";
import type { TaskSummary } from "@/server/core/shapes";
import { nameOf } from "@/server/core/views";
import { EmptyList, HomeSection, ShowAll } from "./home-section";
import { useCardsOnScreen } from "./use-cards-on-screen";
import { useStillList } from "./use-still-list";
import { WorkingCard } from "./working-card";

const FIRST_CARDS = 8;

/** How many are at work, as the top bar counts them, and how many of the others there are. */
function figureOf(live: TaskSummary[]): string {
  const working = live.filter(({ activity }) => activity.kind === "working").length;
  const paused = live.filter(({ activity }) => activity.kind === "paused").length;
  const waiting = live.length - working - paused;
  const others = [waiting > 0 && `${waiting} waiting`, paused > 0 && `${paused} paused`].filter(Boolean);
  return others.length > 0 ? `${working}, with ${others.join(" and ")}` : String(working);
}

const hasNotStarted = ({ status }: TaskSummary): boolean => status === "pending";

/** When not all cards fit, a queue of tasks that have yet to start must not hide those at work. */
const startedFirst = (tasks: TaskSummary[]): TaskSummary[] =>
  tasks.length > FIRST_CARDS ? tasks.toSorted((a, b) => Number(hasNotStarted(a)) - Number(hasNotStarted(b))) : tasks;

type Props = {
  isFrozen: boolean;
  /** The task whose card has its composer open. */
  steeredId: string | null;
  onSteer: (taskId: string | null) => void;
};

/** A card for each live task, in the order of the list of runs. */
export function Working({ isFrozen, steeredId, onSteer }: Props) {
  const forest = useForest();
  const [showsAll, setShowsAll] = useState(false);
  const all = forest?.roots.flatMap(flatten).map(({ task }) => task) ?? [];
  // A card that is being written in stays when its task ends.
  const wanted = startedFirst(all.filter((task) => isLive(task) || task.id === steeredId));
  const { tasks, arrivals, show } = useStillList(wanted, isFrozen);
  const overlaps = useOverlaps();
  const overlapOf = useMemo(() => overlapLabels(overlaps), [overlaps]);
  const watchCard = useCardsOnScreen();

  function spentUnder({ id }: TaskSummary): string {
    const node = forest?.nodes.get(id);
    return node ? spend(node) : "";
  }

  function runNameOf({ parentId, rootId }: TaskSummary): string | undefined {
    const root = parentId && forest?.nodes.get(rootId)?.task;
    return root ? nameOf(root) : undefined;
  }

  return (
    <HomeSection
      title="Working"
      figure={figureOf(wanted.filter(isLive))}
      arrivals={arrivals}
      onShowArrivals={() => show(wanted)}
    >
      {tasks.length === 0 ? (
        <EmptyList>Nothing is running.</EmptyList>
      ) : (
        <ul className="grid grid-cols-1 gap-2 @2xl:grid-cols-2">
          {tasks
            .filter(({ id }, index) => showsAll || index < FIRST_CARDS || id === steeredId)
            .map((task) => (
              <WorkingCard
                key={task.id}
                task={task}
                runName={runNameOf(task)}
                spent={spentUnder(task)}
                overlap={overlapOf.get(task.id)}
                isSteered={task.id === steeredId}
                onSteer={onSteer}
                watchCard={watchCard}
              />
            ))}
        </ul>
      )}
      <ShowAll hidden={tasks.length - FIRST_CARDS} isOpen={showsAll} onToggle={() => setShowsAll(!showsAll)} />
    </HomeSection>
  );
}
