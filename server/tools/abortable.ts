import { aborted } from "node:util";

/** Stops waiting for shared work, such as an MCP server's start, without stopping the work. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return Promise.race([work, aborted(signal, work).then(() => Promise.reject(signal.reason as Error))]);
}
