import type { Attachment } from "@/server/core/attachments";
import type { TaskEvent } from "@/server/core/events";
import { attachmentsIn } from "@/server/core/message-content";
import type { Reader } from "@/server/core/team";
import type { Instant } from "@/server/core/time";
import type { Database, Writer } from "./database";
import { visibleTo } from "./filters";
import { encode } from "./rows";
import { insert, type Statement } from "./statements";

/** Reads a stored text file, which is in UTF-8. It drops the byte order mark, and ends every line with a line feed. */
export const storedText = (bytes: Uint8Array): string =>
  new TextDecoder().decode(bytes).replaceAll(/\r\n?/g, "\n").replaceAll("\0", "\uFFFD");

type Stored = { account: string | null; data: Uint8Array; forModel: Uint8Array | null };

/** The bytes of attachments. They are in the database, so every server has them, and so does every backup. */
export class AttachmentTable {
  constructor(private readonly database: Database) {}

  async add(attachment: Attachment, { account, data, forModel }: Stored): Promise<Attachment> {
    const row = { id: attachment.id, account, at: new Date().toISOString(), description: encode(attachment) };
    await this.database.write([
      insert("Attachment", { ...row, forModel: forModel && Buffer.from(forModel), data: Buffer.from(data) }),
    ]);
    return attachment;
  }

  /** An attachment that the reader has uploaded, or that is in a task which they may see. */
  async find(reader: Reader, id: string): Promise<Attachment | null> {
    const row = await this.database.db.attachment.findFirst({
      where: { id, OR: [{ account: reader.id }, { uses: { some: { task: visibleTo(reader) } } }] },
      select: { description: true },
    });
    return row && (JSON.parse(row.description) as Attachment);
  }

  /** The file as people get it. */
  bytes(id: string): Promise<Buffer | null> {
    return this.read("data", id);
  }

  bytesForModel(id: string): Promise<Buffer | null> {
    return this.read('coalesce("forModel", data)', id);
  }

  /** Deletes those that were stored before this time, and that no task has. */
  async deleteUnsent(before: Instant): Promise<void> {
    await this.database.db.attachment.deleteMany({ where: { at: { lt: before }, uses: { none: {} } } });
  }

  /** Deletes an account's oldest uploads that no task has, until the rest of those fit in `bytes`. */
  async limitUnsent(account: string, bytes: number): Promise<void> {
    const sql = `
      DELETE FROM "Attachment" WHERE id IN (
        SELECT id FROM (
          SELECT id, sum(length(data)) OVER (ORDER BY at DESC, id) AS total FROM "Attachment"
          WHERE account = ? AND NOT EXISTS (SELECT 1 FROM "AttachmentUse" WHERE "attachmentId" = "Attachment".id)
        ) AS unsent WHERE total > ?
      )`;
    await this.database.write([{ sql, values: [account, bytes] }]);
  }

  private async read(column: string, id: string): Promise<Buffer | null> {
    const sql = `SELECT ${column} AS bytes FROM "Attachment" WHERE id = ?`;
    return (await this.database.rows<{ bytes: Buffer }>(sql, id))[0]?.bytes ?? null;
  }
}

/** Records which attachments an event gives its task, in the commit that stores the event. */
export const attachmentUses = (taskId: string, event: TaskEvent): Statement[] =>
  attachmentsIn(event).map(({ id }) => {
    const { sql, values } = insert("AttachmentUse", { attachmentId: id, taskId });
    return { sql: `${sql} ON CONFLICT DO NOTHING`, values };
  });

/** Deletes the attachments of a run that no other run has. Call it before the run's tasks are deleted. */
export async function deleteAttachmentsOf(tx: Writer, rootId: string): Promise<void> {
  await tx.$executeRaw`
    DELETE FROM "Attachment"
    WHERE id IN (SELECT "attachmentId" FROM "AttachmentUse" JOIN "Task" ON "Task".id = "taskId" WHERE "rootId" = ${rootId})
    AND NOT EXISTS (
      SELECT 1 FROM "AttachmentUse" JOIN "Task" ON "Task".id = "taskId"
      WHERE "attachmentId" = "Attachment".id AND "rootId" <> ${rootId}
    )`;
}
