import type { Prisma } from "./generated/client";
import type { Db } from "./sqlite";

/** Scripts that are written without spaces. Each character is indexed as a word, and found as part of a phrase. */
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]/gu;

const spaced = (text: string): string => text.toWellFormed().replaceAll("\0", " ").replaceAll(UNSPACED, " $& ");

export const forgetWords = (tx: Prisma.TransactionClient, rootId: string): Promise<unknown> =>
  tx.$executeRaw`DELETE FROM Words WHERE rowid IN (SELECT Passage.id FROM Passage JOIN Task ON Task.id = taskId WHERE rootId = ${rootId})`;

/** The full-text index. It holds no text, only which events have which words. */
export class Words {
  constructor(private readonly db: Db) {}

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
      const pairs = JSON.stringify(rows.map(({ id, seq }) => [id, texts.get(seq)]));
      await tx.$executeRaw`INSERT INTO Words (rowid, text) SELECT value ->> 0, value ->> 1 FROM json_each(${pairs})`;
    });
  }

  /** The latest events that have words starting with each of the terms. Quoted, a term is never query syntax. */
  async find(terms: string[], take: number): Promise<{ taskId: string; seq: number }[]> {
    const query = terms.map((term) => `"${spaced(term).replaceAll('"', '""')}"*`).join(" ");
    const rows = await this.db.$queryRaw<
      { id: bigint }[]
    >`SELECT rowid AS id FROM Words WHERE Words MATCH ${query} ORDER BY rowid DESC LIMIT ${take}`;
    return this.db.passage.findMany({
      where: { id: { in: rows.map(({ id }) => Number(id)) } },
      orderBy: { id: "desc" },
    });
  }
}
