// Loaded into a server whose test shows that something happens at once. The checks that it repeats every five seconds
// or more never run, so they cannot be what did it, however long a busy machine takes.
const { setInterval: repeat } = globalThis;

const NEVER_MS = 2 ** 31 - 1;

Object.assign(globalThis, {
  /** @type {(work: () => void, ms: number, ...args: []) => unknown} */
  setInterval: (work, ms, ...args) => repeat(work, ms >= 5000 ? NEVER_MS : ms, ...args),
});
