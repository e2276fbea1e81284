import { inspect } from "node:util";

/** The database cannot be written for a reason outside Tiller, which may pass. */
export class Outage extends Error {}

const CAUSES: [sign: RegExp, message: string][] = [
  [/SQLITE_BUSY|database is locked|SocketTimeout/, "Another program has locked the database."],
  [/SQLITE_FULL|disk is full/, "The disk that holds the data folder is full."],
  [/SQLITE_(IOERR|READONLY|CANTOPEN)|disk I\/O error/, "The data folder cannot be written. Its disk may be full."],
  [/\b53100\b/, "The database's disk is full."],
  [
    /ECONN(REFUSED|RESET)|EPIPE|ETIMEDOUT|E(HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN|\b(57P0[123]|25P03|25006|53300|40P01|P1001|P1017|P2028)\b|[Cc]onnection (terminated|error)|ConnectionClosed|timeout exceeded when trying|Query read timeout/,
    "The database cannot be reached.",
  ],
];

/** Prisma wraps the database's error differently at each stage of a transaction, so it is looked for at any depth. */
export function outageIn(error: unknown): Outage | null {
  const text = inspect(error, { depth: 4 });
  const [, message] = CAUSES.find(([sign]) => sign.test(text)) ?? [];
  return message ? new Outage(message, { cause: error }) : null;
}
