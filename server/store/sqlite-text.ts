import type { TextIndex } from "./database";
import type { SqliteStatements } from "./sqlite-statements";
import { insert } from "./statements";

const MOST_COMPLETIONS = 16;

/** Quoted, a term is never query syntax. */
const quoted = (term: string): string => `"${term.replaceAll('"', '""')}"`;

/** The full-text index, on FTS5. */
export function textIndex(plain: SqliteStatements): TextIndex {
  plain.execute("CREATE VIRTUAL TABLE temp.Vocabulary USING fts5vocab(main, Words, instance)");

  /**
   * For a prefix, FTS5 gathers every match before it gives the first, and for whole words it does not.
   * So the start of a word is spelled out as the words that it starts, where those are few.
   */
  function startingWith(term: string): string {
    const prefix = `${quoted(term)}*`;
    if (!/^[a-z\d]+$/i.test(term)) return prefix;
    const start = term.toLowerCase();
    const words: string[] = [];
    for (let from = start; words.length <= MOST_COMPLETIONS; from = `${words.at(-1)}\u0001`) {
      const [next] = plain.rows<{ term: string }>("SELECT term FROM Vocabulary WHERE term >= ? LIMIT 1", [from]);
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
    async find(terms, take, account) {
      const sql = `
        SELECT rowid AS id FROM Words WHERE Words MATCH ? AND (? IS NULL OR NOT EXISTS (
          SELECT 1 FROM Passage JOIN Task ON Task.id = taskId WHERE Passage.id = Words.rowid AND privateTo <> ?
        )) ORDER BY rowid DESC LIMIT ?`;
      return plain
        .rows<{ id: number }>(sql, [terms.map(startingWith).join(" AND "), account, account, take])
        .map(({ id }) => id);
    },
  };
}
