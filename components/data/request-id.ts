import { useRef } from "react";
import { newRequestId } from "./http";

/**
 * Gives the id for a form's request. It stays the same while the content does, so a repeat is done once.
 * Other content gets a new id: the earlier try may have arrived, and the server would take this one for a repeat.
 */
export function useRequestId(): (content: object) => string {
  const attempt = useRef({ id: "", body: "" });
  return (content) => {
    const body = JSON.stringify(content);
    if (attempt.current.body !== body) attempt.current = { id: newRequestId(), body };
    return attempt.current.id;
  };
}
