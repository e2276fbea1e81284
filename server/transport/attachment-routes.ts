import { z } from "zod";
import type { Catalog } from "@/server/core/assign";
import { Attachment } from "@/server/core/attachments";
import { LIMITS } from "@/server/core/limits";
import { accept, refuse } from "@/server/core/refusal";
import type { Store } from "@/server/store/store";
import { addAttachment, contentTypeOf } from "@/server/tasks/attachments/files";
import { Bytes, route } from "./route";

const UploadQuery = z.object({ name: z.string().trim().min(1).max(4096).describe("The file's name") });

/** However a browser comes to open the file, it shows an image or saves a text, and runs nothing. */
export function storedFileHeaders({ name, type }: { name: string; type: string }): Record<string, string> {
  const ascii = name.replaceAll(/[^\w .()-]/g, "_");
  const encoded = encodeURIComponent(name).replaceAll(/['()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
  const disposition = type.startsWith("image/") ? "inline" : "attachment";
  return {
    "content-type": type,
    "content-disposition": `${disposition}; filename="${ascii}"; filename*=UTF-8''${encoded}`,
    "content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
  };
}

type AttachmentDeps = { store: Store; installation: Catalog & { mask(text: string): string } };

export const attachmentRoutes = ({ store, installation }: AttachmentDeps) => [
  route(
    "POST /attachments",
    ["operator", "runs"],
    {
      doc: ["uploadAttachment", "Upload an image or a text file, to send with a prompt or a message"],
      created: 201,
      body: Bytes,
      query: UploadQuery,
      reply: Attachment,
    },
    async ({ member, query, body }) => {
      const storage = { table: store.attachments, mask: (text: string) => installation.mask(text) };
      const added = await addAttachment(storage, member.id, query.name, body);
      if (added.error) return added;
      await store.attachments.limitUnsent(member.id, LIMITS.unsentBytes);
      return { ...added, status: 201 };
    },
  ),
  route(
    "GET /attachments/:id",
    ["viewer", "runs"],
    { doc: ["getAttachment", "Get an attachment's bytes"], reply: Bytes },
    async ({ member, param }) => {
      const attachment = await store.attachments.find(member, param("id"));
      const bytes = attachment && (await store.attachments.bytes(attachment.id));
      if (!bytes) return refuse("not_found", `There is no attachment ${param("id")}.`);
      return { stored: { name: attachment.name, type: contentTypeOf(attachment), bytes } };
    },
  ),
  route(
    "GET /model-abilities",
    ["viewer", "server"],
    { query: z.object({ model: z.string().max(200) }), reply: z.object({ takesImages: z.boolean() }) },
    ({ query }) => {
      const known = installation.model(query.model);
      return known.error ? known : accept({ takesImages: known.value.maxImages !== 0 });
    },
  ),
];
