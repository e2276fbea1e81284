import type { Prisma } from "./generated/sqlite/client";

// A commit is a few short statements, and Prisma spends ten times longer on each than the database does. So commits,
// and the reads that every step makes, are plain SQL that both databases take. Their columns are typed by the schema.

export type Value = string | number | boolean | Buffer | null;

/** With `guards`, a statement that changes no row means that another writer came first, and nothing is stored. */
export type Statement = { sql: string; values: Value[]; guards?: boolean };

type Models = Prisma.TypeMap["model"];
type Row<Table extends keyof Models> = Exclude<Models[Table]["operations"]["createMany"]["args"]["data"], unknown[]>;

/** A model's table has the model's name, unless the schema maps it to another. */
export const tableOf = (model: keyof Models): string => (model === "AuditEntry" ? "Deed" : model);

const given = (row: object) => Object.entries(row).filter(([, value]) => value !== undefined) as [string, Value][];

export function insert<Table extends keyof Models>(table: Table, row: Row<Table>): Statement {
  const columns = given(row);
  return {
    sql: `INSERT INTO "${tableOf(table)}" ("${columns.map(([name]) => name).join('", "')}") VALUES (${"?, ".repeat(columns.length - 1)}?)`,
    values: columns.map(([, value]) => value),
  };
}

export function update<Table extends keyof Models>(
  table: Table,
  set: Partial<Row<Table>>,
  where: Partial<Row<Table>>,
): Statement {
  const changes = given(set);
  const conditions = given(where);
  const equal = (columns: [string, Value][]) => columns.map(([name]) => `"${name}" = ?`);
  return {
    sql: `UPDATE "${tableOf(table)}" SET ${equal(changes).join(", ")} WHERE ${equal(conditions).join(" AND ")}`,
    values: [...changes, ...conditions].map(([, value]) => value),
  };
}

export const guarding = (statement: Statement): Statement => ({ ...statement, guards: true });
