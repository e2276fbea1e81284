import type { z } from "zod";
import type { Caller } from "@/server/auth/access";
import { parse, type TokenScope } from "@/server/core/inputs";
import type { Result } from "@/server/core/refusal";
import { refuseRole, type About, type RouteAccess } from "./guard";

type Call<Body, Query> = Caller & {
  body: Body;
  query: Query;
  param: (name: string) => string;
  /** Gives a signal that aborts when the caller leaves, or their credential ends or their role changes. */
  whileHere: () => AbortSignal;
};

/** A result, with what else the HTTP reply needs if it is not a plain 200. */
export type Reply = Result<unknown> & {
  status?: 201 | 202;
  headers?: Headers;
  /** Sent as a download, in place of the value. */
  file?: { name: string; type: string; text: AsyncIterable<string> };
  /** Sent as server-sent events, in place of the value. */
  frames?: () => AsyncIterable<object>;
};

type Description<Body = unknown, Query = unknown> = {
  body?: z.ZodType<Body>;
  query?: z.ZodType<Query>;
  /** A body that only an owner may send. */
  forOwners?: (body: NoInfer<Body>) => boolean;
  /** The narrower token that may call it too. */
  scope?: TokenScope;
  /** Makes it part of the public API. */
  doc?: [operationId: string, summary: string, reply: z.ZodType];
  /** Its status when the id in its body is new. */
  created?: 201 | 202;
  /** The media type of its reply, if that is not JSON. */
  type?: string;
};

export type Route = Omit<Description, "forOwners"> & {
  requires: RouteAccess;
  method: "GET" | "POST" | "PATCH" | "DELETE";
  path: string;
  handle: (call: Call<unknown, unknown>) => Promise<Reply>;
};

/** A path with the id of a task or a question cannot be declared as anything else. */
type AboutOf<Line> = Line extends `${string} /tasks/:id${string}`
  ? "task"
  : Line extends `${string} /questions/:id${string}`
    ? "question"
    : Exclude<About, "task" | "question">;

/** One request of the API, for a signed-in caller. Its handler gets only input that passed the schemas. */
export function route<Line extends `${Route["method"]} /${string}`, Body = undefined, Query = undefined>(
  request: Line,
  requires: RouteAccess<AboutOf<Line>>,
  schemas: Description<Body, Query>,
  handler: (call: Call<Body, Query>) => Reply | Promise<Reply>,
): Route {
  const [method, path] = request.split(" ") as [Route["method"], string];
  return {
    ...schemas,
    requires,
    method,
    path,
    async handle(call) {
      const body = schemas.body && parse(schemas.body, call.body);
      if (body?.error) return body;
      const query = schemas.query && parse(schemas.query, call.query);
      if (query?.error) return query;
      const refusal = body && schemas.forOwners?.(body.value) && refuseRole(call.member, "owner");
      return refusal || handler({ ...call, body: body?.value as Body, query: query?.value as Query });
    },
  };
}

/** A step or sequence number in a path. Anything else gives 0, which nothing has. */
export const numberIn = (segment: string): number => (/^\d{1,9}$/.test(segment) ? Number(segment) : 0);
