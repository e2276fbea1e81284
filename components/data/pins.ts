import { useQueries } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import { z } from "zod";
import { ApiError, request } from "./http";
import { StoredValue, useStored } from "./stored";
import { useBoard } from "./tasks";

export const MOST_PINS = 4;

const storedPins = new StoredValue(z.array(z.string()), []);

/** The tasks that this browser shows side by side. */
export function usePins(): { pins: string[]; togglePin: (id: string) => void } {
  const [pins, setPins] = useStored("pins", storedPins);
  return {
    pins,
    togglePin: (id) =>
      setPins((ids) => (ids.includes(id) ? ids.filter((each) => each !== id) : [...ids, id].slice(0, MOST_PINS))),
  };
}

/** Unpins the tasks that no longer exist. A task can also leave the board because it is old, so the server is asked. */
export function useUnpinDeleted(): void {
  const [pins, setPins] = useStored("pins", storedPins);
  const absent = useBoard(({ tasks }) => pins.filter((id) => !tasks.has(id))) ?? [];
  const checks = useQueries({
    queries: absent.map((id) => ({
      queryKey: ["pinned task", id],
      queryFn: () => request("GET /tasks/:id", { params: { id } }),
      gcTime: 0,
    })),
  });
  const deleted = absent.find((_, index) => {
    const error = checks[index]?.error;
    return error instanceof ApiError && error.code === "not_found";
  });
  const unpin = useEffectEvent((id: string) => setPins((ids) => ids.filter((each) => each !== id)));
  useEffect(() => {
    if (deleted) unpin(deleted);
  }, [deleted]);
}
