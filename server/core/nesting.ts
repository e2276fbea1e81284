/** The most levels of objects and lists in JSON from outside. Code that walks JSON by recursion is safe within it. */
export const DEEPEST_JSON = 100;

export const TOO_DEEP = `nests objects and lists more than ${DEEPEST_JSON} levels deep`;

const isContainer = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

export function isTooDeep(value: unknown): boolean {
  let level = [value].filter(isContainer);
  for (let depth = 0; depth < DEEPEST_JSON && level.length > 0; depth += 1)
    level = level.flatMap((container) => Object.values(container).filter(isContainer));
  return level.length > 0;
}
