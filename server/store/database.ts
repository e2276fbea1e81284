import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Prisma, PrismaClient } from "./generated/sqlite/client";
import type { Statement, Value } from "./statements";

/** The queries are typed against SQLite's client, which is the narrower, and run on either. */
export type Db = PrismaClient;

export type Writer = Prisma.TransactionClient;

/** The statements of the full-text index, which Prisma's schema cannot describe. */
export interface TextIndex {
  add(taskId: string, passages: { seq: number; text: string }[]): Statement[];
  forget(tx: Writer, rootId: string): Promise<unknown>;
  /**
   * The highest ids below `before` of passages that have words starting with each term. With an account, other
   * accounts' private ones are left out.
   */
  find(terms: string[], take: number, before: number, account: string | null): Promise<number[]>;
}

/** All that differs between SQLite and PostgreSQL. */
export interface Database {
  readonly provider: "sqlite" | "postgresql";
  readonly db: Db;
  readonly text: TextIndex;
  rows<Row>(sql: string, ...values: Value[]): Promise<Row[]>;
  /** Stores all or none. False means that a guard failed. */
  write(statements: Statement[]): Promise<boolean>;
  /**
   * Like `write`, for the statements that `decide` returns. No other process writes that run between the deciding and
   * the writing.
   */
  inRun(rootId: string, decide: () => Promise<Statement[]>): Promise<boolean>;
  /** A secret that every server of the installation shares. It is made on first use. */
  key(name: KeyName, make: () => string): Promise<string>;
  close: () => Promise<void>;
}

export const KEY_NAMES = ["secret", "push-keys"] as const;
export type KeyName = (typeof KEY_NAMES)[number];

export const TRANSACTION_OPTIONS = { maxWait: 60_000, timeout: 60_000 };

/** The files of one database's migrations, in order. */
export const migrationsIn = (folder: string): string[] =>
  readdirSync(folder)
    .toSorted()
    .map((name) => join(folder, name));
