import { useCallback } from "react";
import { isBy, reaches, type Me, type Role } from "@/server/core/team";
import type { Author } from "@/server/core/vocabulary";
import { useCell } from "./cell";
import { useData } from "./provider";

export const useMe = (): Me => useCell(useData().live.me, (me) => me);

/** Only for what the page offers. The server decides. */
export const useCan = (least: Role): boolean => useCell(useData().live.me, ({ role }) => reaches(role, least));

/** What has settled an approval comes with its article, as in "a rule" or "the mode Auto". */
const nameOfRule = (name: string): string =>
  /^(a|the) /.test(name) ? name.charAt(0).toUpperCase() + name.slice(1) : `The ${name} rule`;

/** Gives the way to name an author to the person at this browser. */
export function useWho(): (author: Author) => string {
  const { id } = useMe();
  return useCallback(
    (author) => (isBy(author, id) ? "You" : author.kind === "rule" ? nameOfRule(author.name) : author.name),
    [id],
  );
}

/** A name from `useWho`, as it is written after other words. */
export const midSentence = (name: string): string =>
  name.replace(/^(You$|A rule$|The mode )/, (start) => start.toLowerCase());

/** Gives the words “ by NAME” for whoever acted on a message, or nothing if that was its author. */
export function useByOther(author: Author): (actor: Author | null) => string {
  const who = useWho();
  return (actor) =>
    actor && !(actor.name === author.name && actor.id === author.id) ? ` by ${midSentence(who(actor))}` : "";
}
