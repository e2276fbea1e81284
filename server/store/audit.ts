import { auditEntriesOf, type AuditEntry, type NewAuditEntry } from "@/server/core/audit";
import type { Page } from "@/server/core/shapes";
import { BUILT_IN_OWNER } from "@/server/core/team";
import type { Author } from "@/server/core/vocabulary";
import type { Db, Writer } from "./database";
import { encode, plain } from "./rows";
import { insert, type Statement } from "./statements";

const PAGE = 50;

const columns = ({ action, by, detail }: NewAuditEntry) => ({ action, by: encode(by), detail: plain(detail) });

/** The audit log's rows for these changes, which commit with them. Its table is named `Deed`. */
export const auditOf = (changes: Parameters<typeof auditEntriesOf>[0]): Statement[] =>
  auditEntriesOf(changes).map((entry) => insert("Deed", { ...entry, ...columns(entry), task: plain(entry.task) }));

/** Keeps who did what to a deleted run, and erases the task names and texts in those entries. */
export const redactAuditOf = (tx: Writer, rootId: string) =>
  tx.deed.updateMany({ where: { rootId }, data: { task: null, detail: "" } });

export class Audit {
  constructor(private readonly db: Db) {}

  /** Records an action that is in no task's log, such as a change of role. */
  async add(by: Author, action: NewAuditEntry["action"], detail = ""): Promise<void> {
    await this.db.deed.create({ data: { ...columns({ by, action, detail }), at: new Date().toISOString() } });
  }

  /** Newest first. A cursor of 0 is the start. */
  async page(cursor: number): Promise<Page<AuditEntry>> {
    const [rows, people] = await Promise.all([
      this.db.deed.findMany({ where: { id: { lt: cursor || undefined } }, orderBy: { id: "desc" }, take: PAGE + 1 }),
      this.db.user.findMany({ where: { email: { not: BUILT_IN_OWNER.email } }, select: { id: true, email: true } }),
    ]);
    const emails = new Map(people.map(({ id, email }) => [id, email]));
    const items = rows.slice(0, PAGE).map(({ rootId: _, ...row }) => {
      const by = JSON.parse(row.by) as Author;
      return { ...row, by, action: row.action as NewAuditEntry["action"], email: emails.get(by.id ?? "") ?? null };
    });
    return { items, next: rows.length > PAGE ? String(items.at(-1)?.id) : null };
  }
}
