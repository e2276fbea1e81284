import { z } from "zod";
import { LineComment } from "@/server/core/line-comments";
import { newRequestId } from "./http";
import { StoredValue, useStored } from "./stored";

// The lines that have draft comments are stored apart from their texts, so that typing redraws no diff.

const DraftPlace = LineComment.omit({ text: true }).extend({ id: z.string() });
export type DraftPlace = z.infer<typeof DraftPlace>;

const PLACES = new StoredValue(z.array(DraftPlace), []);
const TEXTS = new StoredValue(z.record(z.string(), z.string()), {});

/** The lines of a task's files on which the person at this browser has begun a comment. */
export function useDraftPlaces(taskId: string) {
  const [places, update] = useStored(`comment-places:${taskId}`, PLACES);
  return {
    places,
    /** Gives the id of the draft. It has no text yet. */
    begin: (place: Omit<DraftPlace, "id">): string => {
      const id = newRequestId();
      update((all) => [...all, { ...place, id }]);
      return id;
    },
    change: (id: string, change: Partial<DraftPlace>) =>
      void update((all) => all.map((place) => (place.id === id ? { ...place, ...change } : place))),
    forget: (ids: string[]) => void update((all) => all.filter(({ id }) => !ids.includes(id))),
  };
}

/** A task's draft comments, with their texts. Each key that is typed is stored at once. */
export function useDraftComments(taskId: string) {
  const { places, begin, forget } = useDraftPlaces(taskId);
  const [texts, update] = useStored(`comment-texts:${taskId}`, TEXTS);
  const setText = (id: string, text: string) => void update((all) => ({ ...all, [id]: text }));
  return {
    /** Those that are not blank, by file and line. */
    written: places
      .map((place) => ({ ...place, text: texts[place.id] ?? "" }))
      .filter(({ text }) => text.trim())
      .toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line),
    textOf: (id: string): string => texts[id] ?? "",
    setText,
    remove(ids: string[]): void {
      forget(ids);
      update((all) => Object.fromEntries(Object.entries(all).filter(([id]) => !ids.includes(id))));
    },
    /** Makes drafts again of the comments of a message that will not be read. */
    restore(comments: LineComment[] = []): void {
      for (const { text, ...place } of comments) setText(begin(place), text);
    },
  };
}
