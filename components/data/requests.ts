import type { Result } from "@/server/core/refusal";
import type { Api } from "@/server/transport/routes";

// Requests to the API, typed by the server's table of routes. The browser and the server actions both use these.

/** A method and a path, as the table of routes spells them: `GET /tasks/:id`. */
export type RequestLine = keyof Api;

export type BodyOf<Line extends RequestLine> = Api[Line]["body"];
export type ReplyOf<Line extends RequestLine> = Api[Line]["reply"];

type Part = "params" | "query" | "body";

type Empty = Record<string, never>;

/** The parts of a request that have a required field. A part that the route does not take is `undefined`. */
type RequiredPart<Line extends RequestLine> = {
  [Name in Part]: Api[Line][Name] extends undefined ? never : Empty extends Api[Line][Name] ? never : Name;
}[Part];

type FetchOptions = { signal?: AbortSignal; keepalive?: boolean };

type Input<Line extends RequestLine> = Partial<Pick<Api[Line], Part>> &
  Pick<Api[Line], RequiredPart<Line>> &
  FetchOptions;

/** The arguments that follow a request line. There need be none if the request has no required part. */
export type Inputs<Line extends RequestLine> = [RequiredPart<Line>] extends [never]
  ? [input?: Input<Line>]
  : [input: Input<Line>];

type AnyInput = { params?: Record<string, string | number>; query?: object; body?: object } & FetchOptions;

/** A request's address on this server, and the options that `fetch` takes with it. */
export function prepare<Line extends RequestLine>(line: Line, ...[input]: Inputs<Line>): RequestInit & { url: string } {
  const { params = {}, query = {}, body, ...options }: AnyInput = input ?? {};
  const [method, pattern = ""] = line.split(" ");
  const path = pattern.replaceAll(/:(\w+)/g, (_, name: string) => encodeURIComponent(params[name] ?? ""));
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, String(value));
  const url = search.size > 0 ? `/api${path}?${search}` : `/api${path}`;
  return { url, method, body: body && JSON.stringify(body), ...options };
}

/** The one place where JSON is given a type unchecked. The compiler has checked each handler against the same type. */
export async function resultOf<Line extends RequestLine>(response: Response): Promise<Result<ReplyOf<Line>>> {
  const json = await response.json();
  if (response.ok) return { value: json };
  if (json?.error?.code) return json;
  throw new Error(`The reply, with status ${response.status}, is not the API's.`);
}
