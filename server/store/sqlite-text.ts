import type { TextIndex } from "./database";
import type { SqliteStatements } from "./sqlite-statements";
import { insert } from "./statements";

const MOST_COMPLETIONS = 16;

/** Quoted, a term is never query syntax. */
const quoted = (term: string): string => `"${term.replaceAll('"', '""')}"`;

/** The full-text index, on FTS5. */
export function textIndex(rawSql: SqliteStatements): TextIndex {
  rawSql.execute("CREATE VIRTUAL TABLE temp.Vocabulary USING fts5vocab(main, Words, instance)");

  /**
   * The query for the words that start with a term. FTS5 gathers every match of a prefix before it returns the first,
   * which is slow, so a prefix of only a few words is written as the list of those words.
   */
  function startingWith(term: string): string {
    const prefix = `${quoted(term)}*`;
    if (!/^[a-z\d]+$/i.test(term)) return prefix;
    const start = term.toLowerCase();
    const words: string[] = [];
    for (let from = start; words.length <= MOST_COMPLETIONS; from = `${words.at(-1)}\u0001`) {
      const [next] = rawSql.rows<{ term: string }>("SELECT term FROM Vocabulary WHERE term >= ? LIMIT 1", [from]);
      if (!next?.term.startsWith(start)) return `(${[...new Set([start, ...words])].map(quoted).join(" OR ")})`;
      words.push(next.term);
    }
    return prefix;
  }

  return {
    add: (taskId, passages) =>
      passages.flatMap(({ seq, text }) => [
        insert("Passage", { taskId, seq }),
        { sql: "INSERT INTO Words (rowid, text) VALUES (last_insert_rowid(), ?)", values: [text] },
      ]),
    forget: (tx, rootId) =>
      tx.$executeRaw`DELETE FROM Words WHERE rowid IN (SELECT Passage.id FROM Passage JOIN Task ON Task.id = taskId WHERE rootId = ${rootId})`,
    async find(terms, take, before, account) {
      const sql = `
        SELECT rowid AS id FROM Words WHERE Words MATCH ? AND rowid < CAST(? AS INTEGER) AND (? IS NULL OR NOT EXISTS (
          SELECT 1 FROM Passage JOIN Task ON Task.id = taskId WHERE Passage.id = Words.rowid AND privateTo <> ?
        )) ORDER BY rowid DESC LIMIT ?`;
      return rawSql
        .rows<{ id: number }>(sql, [terms.map(startingWith).join(" AND "), before, account, account, take])
        .map(({ id }) => id);
    },
  };
}
