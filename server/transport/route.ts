import { z } from "zod";
import type { Caller } from "@/server/auth/access";
import { parse, type Nothing } from "@/server/core/inputs";
import { accept, type Refusal, type Result } from "@/server/core/refusal";
import type { TokenScope } from "@/server/core/team";
import { refuseRole, type RouteAccess, type Subject } from "./guard";

/** A method and a path under `/api`, such as `GET /tasks/:id`. */
type RequestLine = `${"GET" | "POST" | "PATCH" | "DELETE"} /${string}`;

/** The names that follow a colon in a path. */
export type ParamName<Line> = Line extends `${string}:${infer Name}/${infer Rest}`
  ? Name | ParamName<Rest>
  : Line extends `${string}:${infer Name}`
    ? Name
    : never;

/** What a handler is given. */
type Call<Body, Query, Param> = Caller & {
  body: Body;
  query: Query;
  param: (name: Param) => string;
  /** Gives a signal that aborts when the caller disconnects, their credential ends, or their role changes. */
  callerSignal: () => AbortSignal;
};

/** What a handler gives: a refusal, JSON, a download, an attachment, or server-sent events that are each one `Value`. */
export type Reply<Value = unknown> =
  | Refusal
  | ({ error?: undefined } & (
      | { value: Value; status?: 201 | 202; headers?: Headers }
      | { file: { name: string; type: string; text: AsyncIterable<string> } }
      | { stored: { name: string; type: string; bytes: Buffer } }
      | { frames: () => AsyncIterable<Value> }
    ));

/** The body of a request, or a reply, that is a file's own bytes and not JSON. */
export const Bytes = z.custom<Uint8Array>((value) => value instanceof Uint8Array);

type Handler<Given, Schema> = (given: Given) => Reply<z.output<Schema>> | Promise<Reply<z.output<Schema>>>;

/** Requests are checked against their schemas as they come. Replies are checked by the compiler, and by tests. */
type Schemas<Body, Query, Value> = { body?: Body; query?: Query; reply: Value };

type Options = {
  /** The narrower kind of token that may call it too. */
  scope?: TokenScope;
  /** Makes it part of the public API, and of the OpenAPI document. */
  doc?: [operationId: string, summary: string];
  /** Its status when it makes something new. */
  created?: 201 | 202;
  /** The media type of its reply, if that is not JSON. */
  type?: string;
};

export type Route<Line = RequestLine, Body = z.ZodType, Query = z.ZodType, Value = z.ZodType> = Options &
  Schemas<Body, Query, Value> & {
    line: Line;
    requires: RouteAccess;
    handle: (call: Call<unknown, unknown, string>) => Promise<Reply>;
  };

/** A path with the id of a task or a question must name that as its subject, so that the guard hides a private one. */
type SubjectOf<Line> = Line extends `${string} /tasks/:id${string}`
  ? "task"
  : Line extends `${string} /questions/:id${string}`
    ? "question"
    : Exclude<Subject, "task" | "question">;

/** One request of the API, for a signed-in caller. Its handler gets only input that passed the schemas. */
export function route<
  Line extends RequestLine,
  Value extends z.ZodType,
  Body extends z.ZodType = z.ZodUndefined,
  Query extends z.ZodType = z.ZodUndefined,
>(
  line: Line,
  requires: RouteAccess<SubjectOf<Line>>,
  description: Options &
    Schemas<Body, Query, Value> & {
      /** Whether only an owner may send this body. */
      forOwners?: (body: z.output<Body>) => boolean;
    },
  handler: Handler<Call<z.output<Body>, z.output<Query>, ParamName<Line>>, Value>,
): Route<Line, Body, Query, Value> {
  return {
    ...description,
    line,
    requires,
    async handle(call) {
      const body = parseIfDeclared(description.body, call.body);
      if (body.error) return body;
      const query = parseIfDeclared(description.query, call.query);
      if (query.error) return query;
      const refusal = description.forOwners?.(body.value) && refuseRole(call.member, "owner");
      return refusal || handler({ ...call, body: body.value, query: query.value });
    },
  };
}

/** A request that anyone may make, with no credential. `address` gives the caller's IP address. */
export function anonymousRoute<
  Line extends RequestLine,
  Value extends z.ZodType,
  Body extends z.ZodType = z.ZodUndefined,
>(
  line: Line,
  schemas: Schemas<Body, z.ZodUndefined, Value>,
  handler: Handler<{ body: z.output<Body>; address: () => string }, Value>,
) {
  return {
    ...schemas,
    line,
    handle: async (given: unknown, address: () => string): Promise<Reply> => {
      const body = parseIfDeclared(schemas.body, given);
      return body.error ? body : handler({ body: body.value, address });
    },
  };
}

/** A route that declares no schema has `ZodUndefined` as its type, so its handler expects `undefined`. */
const parseIfDeclared = <Schema extends z.ZodType>(schema: Schema | undefined, input: unknown) =>
  (schema ? parse(schema, input) : accept(undefined)) as Result<z.output<Schema>>;

export function splitLine(line: RequestLine): { method: string; path: string } {
  const [method = "", path = ""] = line.split(" ");
  return { method, path };
}

/** The empty reply that sets the cookies of a new session. */
export const withCookies = (signedIn: Result<Headers>): Reply<Nothing> =>
  signedIn.error ? signedIn : { value: {}, headers: signedIn.value };

/** A step or sequence number in a path. Anything else gives 0, which no step or event has. */
export const numberIn = (segment: string): number => (/^\d{1,9}$/.test(segment) ? Number(segment) : 0);
