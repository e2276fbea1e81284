import { useRef } from "react";
import { z } from "zod";
import { newRequestId } from "./http";
import { StoredValue, useStored } from "./stored";

const Attempt = z.object({ id: z.string(), body: z.string() });
type Attempt = z.infer<typeof Attempt>;

const NO_ATTEMPT: Attempt = { id: "", body: "" };

const storedAttempt = new StoredValue(Attempt, NO_ATTEMPT);

/**
 * A request's id stays the same while its content does, so a repeat is done once.
 * Other content gets a new id: the earlier try may have arrived, and the server would take this one for a repeat.
 */
function attemptAfter(earlier: Attempt, content: object): Attempt {
  const body = JSON.stringify(content);
  return earlier.body === body ? earlier : { id: newRequestId(), body };
}

/** Gives the id for a form's request. */
export function useRequestId(): (content: object) => string {
  const attempt = useRef(NO_ATTEMPT);
  return (content) => (attempt.current = attemptAfter(attempt.current, content)).id;
}

/** As `useRequestId`, for a form that outlasts a reload. Call `forget` once the request is done. */
export function useStoredRequestId(name: string) {
  const [, update] = useStored(name, storedAttempt);
  return {
    idFor: (content: object): string => update((earlier) => attemptAfter(earlier, content)).id,
    forget: (id: string): void => void update((attempt) => (attempt.id === id ? NO_ATTEMPT : attempt)),
  };
}
