import { useState } from "react";
import { z } from "zod";
import { tasksIn } from "@/components/data/backlogs";
import type { Board } from "@/components/data/board";
import { StoredValue, useStored } from "@/components/data/stored";
import { useBoard } from "@/components/data/tasks";
import { OpenQuestion } from "@/server/core/questions";

const Item = z.object({ question: OpenQuestion, taskId: z.string(), open: z.boolean() });
export type Item = z.infer<typeof Item>;

/** A failed task. If it is retried and fails again, that is the same card, so that it keeps its place. */
export type FailureItem = { id: string; at: string; taskId: string; open: boolean };

export const idOf = (item: Item | FailureItem): string => ("question" in item ? item.question.id : item.id);

export const isForParent = (item: Item | FailureItem): boolean => "question" in item && item.question.to === "parent";

/** What is typed in each card, by its question's id. */
const storedAnswers = new StoredValue(z.record(z.string(), z.object({ text: z.string(), item: Item })), {});

/**
 * Questions for people come first, since live work waits for them. Failures follow, and then questions for parent agents.
 * Each kind is oldest first.
 */
const rank = (item: Item | FailureItem): string =>
  "question" in item ? `${isForParent(item) ? 2 : 0} ${item.question.at} ${idOf(item)}` : `1 ${item.at} ${item.id}`;

const openItems = (board: Board): (Item | FailureItem)[] => [
  ...[...board.tasks.values()].flatMap(({ id: taskId, questions }) =>
    questions.map((question) => ({ question, taskId, open: true })),
  ),
  ...tasksIn(board, "failed").map(({ id, activity }) => ({
    id: `failure of ${id}`,
    at: activity.since,
    taskId: id,
    open: true,
  })),
];

/**
 * The inbox's cards, and what is typed in each. While the list is `frozen`, no card moves or disappears, and
 * new ones are added at the end. A closed question's card also stays while it contains typed text, across reloads too,
 * and while it is marked with `keep`, which a card does until it knows whether its answer counted.
 */
export function useItems(frozen: boolean) {
  const open = useBoard(openItems);
  const [typed, setTyped] = useStored("answers", storedAnswers);
  const [shown, setShown] = useState<(Item | FailureItem)[]>([]);
  const [lingering, setLingering] = useState<Item[]>([]);

  const kept = [...(frozen ? shown : []), ...lingering, ...Object.values(typed).map(({ item }) => item)].map(
    (item) => ({
      ...item,
      open: false,
    }),
  );
  // A map keeps the place of a key's first entry, and the value of its last.
  const all = [...new Map([...kept, ...(open ?? [])].map((item) => [idOf(item), item])).values()];
  const items = frozen && shown.length > 0 ? all : all.toSorted((a, b) => (rank(a) < rank(b) ? -1 : 1));
  if (open && items.map(rank).join() !== shown.map(rank).join()) setShown(items);

  const type = ({ question: { proposal: _detail, ...question }, taskId }: Item, text: string) =>
    setTyped(({ [question.id]: _earlier, ...others }) =>
      text ? { ...others, [question.id]: { text, item: { question, taskId, open: false } } } : others,
    );
  const keep = (item: Item, stays: boolean) =>
    setLingering((others) => [
      ...others.filter(({ question }) => question.id !== item.question.id),
      ...(stays ? [item] : []),
    ]);
  return { items: open && items, keep, typedIn: (item: Item) => typed[item.question.id]?.text ?? "", type };
}
