import { z } from "zod";
import { StoredValue, useStored } from "./stored";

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
