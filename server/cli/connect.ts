import { Tiller, TillerError, type ClientOptions, type Question, type Task } from "tiller-client";
import { processSources } from "@/server/config/process";
import { findLocalServer } from "./local-server";

const CANDIDATES_SHOWN = 5;

/** The local token goes only to the server that wrote it, and TILLER_TOKEN only to TILLER_URL. */
export function connect({ timeoutMs }: Pick<ClientOptions, "timeoutMs"> = {}): Tiller {
  const { TILLER_URL: url, TILLER_TOKEN: token } = processSources().env;
  const local = findLocalServer();
  const retries = 2;
  if (url) {
    const isLocal = local?.isRunning && URL.parse(url)?.href === URL.parse(local.url)?.href;
    return new Tiller({ url, token: token || (isLocal ? local.token : ""), retries, timeoutMs });
  }
  if (local?.isRunning) return new Tiller({ url: local.url, token: local.token, retries, timeoutMs });
  const why = local ? `The server that left ${local.file} is no longer running.` : "No server serves this folder.";
  throw new TillerError("unreachable", `${why} Start one with "tiller serve", or set TILLER_URL and TILLER_TOKEN.`);
}

/** For work on files, which can take minutes in a large repository. The server stops it if the command gives up. */
export const connectPatiently = (): Tiller => connect({ timeoutMs: 600_000 });

export const findTask = (tiller: Tiller, id: string): Promise<Task> =>
  find("task", id, tiller.task(id), tiller.tasks({ prefix: id }));

/** A whole id finds any question, and the start of an id only an open one. */
export const findQuestion = (tiller: Tiller, id: string): Promise<Question> =>
  find(
    "open question",
    id,
    tiller.call("getQuestion", { path: { id } }),
    tiller.questions({ prefix: id, status: "open" }),
  );

async function find<T extends { id: string }>(
  kind: string,
  prefix: string,
  exact: Promise<T>,
  candidates: AsyncIterable<T>,
): Promise<T> {
  try {
    return await exact;
  } catch (error) {
    if (!(error instanceof TillerError && error.code === "not_found")) throw error;
  }
  const found: T[] = [];
  for await (const candidate of candidates) if (found.push(candidate) > CANDIDATES_SHOWN) break;
  const [only, second] = found;
  if (!only) throw new TillerError("not_found", `No ${kind} has an id that starts with ${prefix}.`);
  if (!second) return only;
  const ids = found.map(({ id }, index) => (index < CANDIDATES_SHOWN ? id : "and more"));
  throw new TillerError("ambiguous", `More than one ${kind} has an id that starts with ${prefix}: ${ids.join(", ")}.`);
}
