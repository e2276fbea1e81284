import { inspect } from "node:util";

/** The database cannot be written for a reason outside Tiller, which may pass. Nothing of the write was stored. */
export class Outage extends Error {}

const CAUSES: [sign: RegExp, words: string][] = [
  [/SQLITE_BUSY|database is locked|SocketTimeout/, "Another program has locked the database."],
  [/SQLITE_FULL|disk is full/, "The disk that holds the data folder is full."],
  [/SQLITE_(IOERR|READONLY|CANTOPEN)|disk I\/O error/, "The data folder cannot be written. Its disk may be full."],
];

/** Prisma wraps SQLite's error differently at each stage of a transaction, so it is looked for at any depth. */
export function outageIn(error: unknown): Outage | null {
  const text = inspect(error, { depth: 4 });
  const [, words] = CAUSES.find(([sign]) => sign.test(text)) ?? [];
  return words ? new Outage(words, { cause: error }) : null;
}
