import { useState } from "react";
import type { Board } from "@/components/data/board";
import { useBoard } from "@/components/data/tasks";
import type { OpenQuestion } from "@/server/core/state";

export type Item = { question: OpenQuestion; taskId: string; open: boolean };

const oldestFirst = ({ question: a }: Item, { question: b }: Item): number => (a.at + a.id < b.at + b.id ? -1 : 1);

const openItems = ({ tasks }: Board): Item[] =>
  [...tasks.values()]
    .flatMap((task) => task.questions.map((question) => ({ question, taskId: task.id, open: true })))
    .toSorted(oldestFirst);

/**
 * The inbox's cards, oldest first. While the pointer is over it, none moves or goes, and new ones
 * join at the end. A closed one also stays for as long as it holds typed text.
 */
export function useItems(
  hovered: boolean,
  typed: Record<string, string>,
): { mine: Item[]; parents: Item[] } | undefined {
  const open = useBoard(openItems);
  const [shown, setShown] = useState<Item[]>([]);
  if (!open) return undefined;

  const current = new Map(
    open.filter(({ question }) => question.to === "people").map((item) => [item.question.id, item]),
  );
  const earlier = shown
    .map((item) => current.get(item.question.id) ?? { ...item, open: false })
    .filter((item) => item.open || hovered || typed[item.question.id]);
  const known = new Set(earlier.map(({ question }) => question.id));
  const all = [...earlier, ...[...current.values()].filter(({ question }) => !known.has(question.id))];
  const mine = hovered ? all : all.toSorted(oldestFirst);
  if (mine.length !== shown.length || mine.some((item, index) => item.question.id !== shown[index]?.question.id))
    setShown(mine);
  return { mine, parents: open.filter(({ question }) => question.to === "parent") };
}
