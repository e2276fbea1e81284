import { randomBytes } from "node:crypto";
import sharp, { type Sharp } from "sharp";
import type { Attachment } from "@/server/core/attachments";
import type { Refusal } from "@/server/core/refusal";
import type { Rig } from "./rig";
import { builtInOwner, type Person } from "./team";

/** An image of one colour. Its width tells it from the others in a request. */
export const plainImage = (width: number, height = 8): Sharp =>
  sharp({ create: { width, height, channels: 3, background: "teal" } });

export const png = (width: number): Promise<Buffer> => plainImage(width).png().toBuffer();

/** An image that no format can compress. */
export const noise = (width: number, height: number): Sharp =>
  sharp(randomBytes(width * height * 3), { raw: { width, height, channels: 3 } });

export const widthsOf = (images: { base64: string }[]): Promise<number[]> =>
  Promise.all(images.map(async ({ base64 }) => (await sharp(Buffer.from(base64, "base64")).metadata()).width));

export async function tryUpload(rig: Rig, name: string, bytes: string | Uint8Array, by: Person = builtInOwner(rig)) {
  const response = await fetch(`${rig.server.url}/api/attachments?name=${encodeURIComponent(name)}`, {
    method: "POST",
    headers: by.headers,
    body: typeof bytes === "string" ? bytes : new Uint8Array(bytes),
  });
  return { status: response.status, body: (await response.json()) as Attachment & Partial<Refusal> };
}

/** Gives the id. */
export async function upload(...given: Parameters<typeof tryUpload>): Promise<string> {
  const { status, body } = await tryUpload(...given);
  if (status !== 201) throw new Error(`The upload gave ${status}: ${JSON.stringify(body)}`);
  return body.id;
}

export const download = (rig: Rig, id: string, by: Person = builtInOwner(rig)): Promise<Response> =>
  fetch(`${rig.server.url}/api/attachments/${id}`, { headers: by.headers });
