import { headers } from "next/headers";
import type { Refusal, Result } from "@/server/core/refusal";
import { RUNTIME, type Runtime } from "@/server/core/runtime";

/** Hands a request to the API in this process with the caller's own credentials, so the two share every check. */
export async function perform<T>(method: string, path: string[], body?: object): Promise<Result<T>> {
  const { api } = (globalThis as unknown as Record<typeof RUNTIME, Runtime>)[RUNTIME];
  const caller = [...(await headers())].filter(([name]) =>
    ["authorization", "cookie", "host", "origin"].includes(name),
  );
  const url = `http://localhost/api/${path.map(encodeURIComponent).join("/")}`;
  const response = await api(new Request(url, { method, headers: caller, body: body && JSON.stringify(body) }));
  const reply: unknown = await response.json();
  return response.ok ? { value: reply as T } : (reply as Refusal);
}

/** What a page cannot be shown without. */
export async function read<T>(name: string): Promise<T> {
  const reply = await perform<T>("GET", [name]);
  if (reply.error) throw new Error(reply.error.message);
  return reply.value;
}
