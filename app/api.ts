import { headers } from "next/headers";
import { prepare, resultOf, type Inputs, type ReplyOf, type RequestLine } from "@/components/data/requests";
import type { Result } from "@/server/core/refusal";
import { runtime } from "@/server/core/runtime";

const CALLER_HEADERS = new Set(["authorization", "cookie", "host", "origin"]);

/** Hands a request to the API in this process, with the caller's own credentials, so that every check applies. */
export async function perform<Line extends RequestLine>(
  line: Line,
  ...inputs: Inputs<Line>
): Promise<Result<ReplyOf<Line>>> {
  const { url, ...options } = prepare(line, ...inputs);
  const caller = [...(await headers())].filter(([name]) => CALLER_HEADERS.has(name));
  const response = await runtime().api(new Request(`http://localhost${url}`, { ...options, headers: caller }));
  return resultOf<Line>(response);
}

/** Reads something that a page cannot be shown without, so a refusal is thrown. */
export async function read<Line extends RequestLine>(line: Line, ...inputs: Inputs<Line>): Promise<ReplyOf<Line>> {
  const reply = await perform(line, ...inputs);
  if (reply.error) throw new Error(reply.error.message);
  return reply.value;
}
