import type { Refusal } from "@/server/core/refusal";

/** A refusal by the server, or the failure to reach it. Its message is fit to show. */
export class ApiError extends Error {
  readonly code: Refusal["error"]["code"];

  constructor({ code, message }: Refusal["error"]) {
    super(message);
    this.code = code;
  }
}

/** It carries its time, so that the page can stop showing it once the server has been reached since. */
export function unreachable(): ApiError & { unreachableAt: number } {
  const error = new ApiError({ code: "unavailable", message: "Tiller cannot be reached. Try again once it is back." });
  return Object.assign(error, { unreachableAt: performance.now() });
}

export async function request<T>(method: string, path: string, body?: object, signal?: AbortSignal): Promise<T> {
  const response = await fetch(`/api${path}`, { method, body: body && JSON.stringify(body), signal }).catch(() => null);
  const reply: unknown = await response?.json().catch(() => null);
  if (!response || !reply) throw unreachable();
  if (response.ok) return reply as T;
  if (response.status === 401 && !path.startsWith("/login"))
    location.assign(`/login?next=${encodeURIComponent(location.pathname)}`);
  throw new ApiError((reply as Refusal).error);
}

export const get = <T>(path: string, signal?: AbortSignal): Promise<T> => request<T>("GET", path, undefined, signal);

export const post = <T>(path: string, body?: object): Promise<T> => request<T>("POST", path, body);

/** Makes a retried request count once. `crypto.randomUUID` is missing on a plain-HTTP address. */
export const newRequestId = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, "0")).join("");
