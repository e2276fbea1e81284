import { restrictedAccountOf, type Reader } from "@/server/core/team";
import type { Database, Db } from "./database";

/** Scripts that are written without spaces. Each character is indexed as a word, and found as part of a phrase. */
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]/gu;

const spaced = (text: string): string => text.toWellFormed().replaceAll("\0", " ").replaceAll(UNSPACED, " $& ");

/** The full-text index. It stores no text, only which events have which words. Its tables are `Words` and `Passage`. */
export class SearchIndex {
  private readonly db: Db;

  constructor(private readonly database: Database) {
    this.db = database.db;
  }

  unindexed(): Promise<{ id: string; indexed: number }[]> {
    return this.database.rows('SELECT id, indexed FROM "Task" WHERE unindexed = ?', true);
  }

  /** Indexes a task's events after `from` and up to `to`, unless that is done or the task is gone. */
  add(taskId: string, from: number, to: number, passages: { seq: number; text: string }[]): Promise<boolean> {
    const { database } = this;
    const sql = 'UPDATE "Task" SET indexed = ?, unindexed = (seq <> ?) WHERE id = ? AND indexed = ?';
    return database.write([
      { sql, values: [to, to, taskId, from], guards: true },
      ...database.text.add(
        taskId,
        passages.map(({ seq, text }) => ({ seq, text: spaced(text) })),
      ),
    ]);
  }

  /** The latest events that have words starting with each of the terms, among the passages with an id below `before`. */
  async find(
    reader: Reader,
    terms: string[],
    take: number,
    before: number,
  ): Promise<{ id: number; taskId: string; seq: number }[]> {
    return this.db.passage.findMany({
      where: {
        id: { in: await this.database.text.find(terms.map(spaced), take, before, restrictedAccountOf(reader)) },
      },
      orderBy: { id: "desc" },
    });
  }
}
