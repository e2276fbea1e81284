import { aboutMessage, auditEntriesOf, type AuditEntry, type NewAuditEntry } from "@/server/core/audit";
import type { Page } from "@/server/core/shapes";
import { BUILT_IN_OWNER } from "@/server/core/team";
import { nameOf, summaryOf } from "@/server/core/views";
import type { Author } from "@/server/core/vocabulary";
import type { Db, Writer } from "./database";
import { toState } from "./formats";
import type { AuditEntry as AuditRow } from "./generated/sqlite/client";
import { encode, plain, toMessage } from "./rows";
import { tableOf, type Statement } from "./statements";

const PAGE = 50;

/** The email address is read within the commit, so it is the one that the account has at that moment. */
const INSERT_ENTRY = `
  INSERT INTO "${tableOf("AuditEntry")}" ("at", "action", "by", "taskId", "rootId", "task", "detail", "about", "messageId", "email")
  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT "email" FROM "User" WHERE "id" = ? AND "email" <> ?))`;

/** The audit log's rows for these changes, which commit with them. */
export const auditOf = (changes: Parameters<typeof auditEntriesOf>[0]): Statement[] =>
  auditEntriesOf(changes).map(({ at, action, by, taskId, rootId, task, detail, about, messageId }) => ({
    sql: INSERT_ENTRY,
    values: [
      at,
      action,
      encode(by),
      taskId,
      rootId,
      plain(task),
      plain(detail),
      about ? plain(about) : null,
      messageId ?? null,
      by.id ?? BUILT_IN_OWNER.id,
      BUILT_IN_OWNER.email,
    ],
  }));

/** Keeps who did what to a deleted run, and erases the task names and texts in those entries. */
export const redactAuditOf = (tx: Writer, rootId: string) =>
  tx.auditEntry.updateMany({ where: { rootId }, data: { task: null, detail: "", about: null, messageId: null } });

export class Audit {
  constructor(private readonly db: Db) {}

  /**
   * Records an action that is in no task's log, such as a change of role. Give `email` if the action may itself have
   * changed or removed its author's account.
   */
  async add(by: Author, action: NewAuditEntry["action"], detail = "", email?: string): Promise<void> {
    const address = email ?? (await this.db.user.findFirst({ where: { id: by.id ?? BUILT_IN_OWNER.id } }))?.email;
    await this.db.auditEntry.create({
      data: {
        at: new Date().toISOString(),
        action,
        by: encode(by),
        email: address === BUILT_IN_OWNER.email ? null : address,
        detail: plain(detail),
      },
    });
  }

  /** Newest first. A cursor of 0 is the start. */
  async page(cursor: number): Promise<Page<AuditEntry>> {
    const where = { id: { lt: cursor || undefined } };
    const found = await this.db.auditEntry.findMany({ where, orderBy: { id: "desc" }, take: PAGE + 1 });
    const rows = found.slice(0, PAGE);
    const runNames = await this.runNamesOf(rows);
    const items: AuditEntry[] = [];
    for (const row of rows) {
      const { rootId, messageId: _, ...columns } = row;
      const action = row.action as AuditEntry["action"];
      items.push({
        ...columns,
        action,
        by: JSON.parse(row.by) as Author,
        runId: action === "run.deleted" ? row.detail : rootId,
        // A later run may have taken the id of a deleted one.
        run: (row.task !== null && runNames.get(rootId ?? "")) || null,
        about: row.about ?? (await this.messageOf(row)),
      });
    }
    return { items, next: found.length > PAGE ? String(items.at(-1)?.id) : null };
  }

  private async runNamesOf(rows: AuditRow[]): Promise<Map<string, string>> {
    const roots = await this.db.task.findMany({
      where: { id: { in: rows.flatMap(({ rootId }) => rootId ?? []) } },
      select: { id: true, state: true, version: true },
    });
    return new Map(roots.map((root) => [root.id, nameOf(summaryOf(toState(root)))]));
  }

  /** The event that withdraws or hurries a message has only its id, so its words are looked up. */
  private async messageOf({ taskId, messageId: id }: AuditRow): Promise<string | null> {
    const row = taskId && id ? await this.db.message.findFirst({ where: { taskId, id } }) : null;
    return row && aboutMessage(toMessage(row));
  }
}
