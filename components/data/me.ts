import { useCallback } from "react";
import { isBy, reaches, type Me, type Role } from "@/server/core/team";
import type { Author } from "@/server/core/vocabulary";
import { useCell } from "./cell";
import { useData } from "./provider";

export const useMe = (): Me => useCell(useData().live.me, (me) => me);

/** Only for what the page offers. The server decides. */
export const useCan = (least: Role): boolean => useCell(useData().live.me, ({ role }) => reaches(role, least));

/** Gives the way to name an author to the person at this browser. */
export function useWho(): (author: Author) => string {
  const { id } = useMe();
  return useCallback(
    (author) => (isBy(author, id) ? "You" : author.kind === "rule" ? `The ${author.name} rule` : author.name),
    [id],
  );
}
