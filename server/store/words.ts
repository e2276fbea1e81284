import { limitOf, type Reader } from "@/server/core/team";
import type { Database, Db, TextIndex } from "./database";

/** Scripts that are written without spaces. Each character is indexed as a word, and found as part of a phrase. */
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]/gu;

const spaced = (text: string): string => text.toWellFormed().replaceAll("\0", " ").replaceAll(UNSPACED, " $& ");

/** The full-text index. It holds no text, only which events have which words. */
export class Words {
  private readonly db: Db;
  private readonly index: TextIndex;

  constructor({ db, text }: Database) {
    [this.db, this.index] = [db, text];
  }

  unindexed(): Promise<{ id: string; indexed: number }[]> {
    return this.db.task.findMany({ where: { unindexed: true }, select: { id: true, indexed: true } });
  }

  /** Indexes a task's events after `from` and up to `to`, unless that is done or the task is gone. */
  add(taskId: string, from: number, to: number, passages: { seq: number; text: string }[]): Promise<void> {
    return this.db.$transaction(async (tx) => {
      const { count } = await tx.task.updateMany({ where: { id: taskId, indexed: from }, data: { indexed: to } });
      if (count === 0) return;
      await tx.task.updateMany({ where: { id: taskId, seq: to }, data: { unindexed: false } });
      if (passages.length === 0) return;
      const rows = await tx.passage.createManyAndReturn({
        data: passages.map(({ seq }) => ({ taskId, seq })),
        select: { id: true, seq: true },
      });
      const texts = new Map(passages.map(({ seq, text }) => [seq, spaced(text)]));
      await this.index.add(
        tx,
        rows.map(({ id, seq }) => [id, texts.get(seq) ?? ""]),
      );
    });
  }

  /** The latest events that have words starting with each of the terms. */
  async find(reader: Reader, terms: string[], take: number): Promise<{ taskId: string; seq: number }[]> {
    return this.db.passage.findMany({
      where: { id: { in: await this.index.find(terms.map(spaced), take, limitOf(reader)) } },
      orderBy: { id: "desc" },
    });
  }
}
