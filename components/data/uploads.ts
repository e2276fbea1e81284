import { skipToken, useQueries } from "@tanstack/react-query";
import { z } from "zod";
import { Attachment, attachmentUrl } from "@/server/core/attachments";
import { LIMITS } from "@/server/core/limits";
import type { Result } from "@/server/core/refusal";
import { Refusal } from "@/server/core/shapes";
import { Cell, useCell } from "./cell";
import { asError, valueOf } from "./http";

/** A file that is to go with a prompt or a message. It has its `attachment` once the server has stored it. */
export const DraftFile = z.object({ key: z.string(), name: z.string(), attachment: Attachment.optional() });
export type DraftFile = z.infer<typeof DraftFile>;

export type Upload =
  | { state: "running"; fraction: number; done: Promise<Attachment>; abort: () => void }
  | { state: "stored"; attachment: Attachment }
  /** It has the `file` if another try could succeed. */
  | { state: "failed"; error: Error; file?: File };

/** The uploads of this page, by their files' keys. They go on when another task is opened. */
const uploads = new Cell<ReadonlyMap<string, Upload>>(new Map());

const setUpload = (key: string, upload: Upload) => uploads.set(new Map(uploads.value).set(key, upload));

const LOST: Upload = {
  state: "failed",
  error: new Error("Its upload has not finished. Remove it, and attach it again."),
};

const DELETED: Upload = {
  state: "failed",
  error: new Error(
    `A file that is not sent is kept for at most ${LIMITS.unsentDays} days. Remove it, and attach it again.`,
  ),
};

const RECHECK_MS = 3600 * 1000;

const uploadOf = ({ key, attachment }: DraftFile, all = uploads.value): Upload =>
  attachment ? { state: "stored", attachment } : (all.get(key) ?? LOST);

export const hasFailed = (file: DraftFile): boolean => uploadOf(file).state === "failed";

function replyOf({ status, response }: XMLHttpRequest): Result<Attachment> | null {
  const attachment = Attachment.safeParse(response).data;
  if (attachment) return { value: attachment };
  const refusal = Refusal.safeParse(response).data;
  if (refusal || status !== 413) return refusal ?? null;
  return { error: { code: "too_large", message: "A proxy in front of Tiller refused it as too large." } };
}

/** Unlike `fetch`, `XMLHttpRequest` tells how much it has sent. */
export function startUpload(key: string, file: File): Promise<Attachment> {
  const url = `/api/attachments?${new URLSearchParams({ name: file.name })}`;
  const request = new XMLHttpRequest();
  const ended = new Promise((resolve, reject) => {
    request.addEventListener("abort", () => reject(new Error("Its upload was stopped.")));
    request.addEventListener("loadend", resolve);
  });
  const done = ended.then(() => valueOf(replyOf(request), url));
  const showProgress = (fraction: number) =>
    setUpload(key, { state: "running", fraction, done, abort: () => request.abort() });
  request.upload.addEventListener("progress", ({ loaded }) => showProgress(loaded / file.size));
  done.then(
    (attachment) => setUpload(key, { state: "stored", attachment }),
    (error: unknown) => {
      if (!uploads.value.has(key)) return;
      const fileIsRefused = [400, 413, 415].includes(request.status);
      setUpload(key, {
        state: "failed",
        error: new Error(asError(error).message),
        file: fileIsRefused ? undefined : file,
      });
    },
  );
  request.open("POST", url);
  request.responseType = "json";
  request.send(file);
  showProgress(0);
  return done;
}

export function forgetUpload({ key }: DraftFile): void {
  const upload = uploads.value.get(key);
  if (upload?.state === "running") upload.abort();
  uploads.set(new Map([...uploads.value].filter(([other]) => other !== key)));
}

/** Why a file was not uploaded, with its name. The server's refusals name it already. */
export const failureOf = ({ name }: DraftFile, { message }: Error): string =>
  message.includes(`"${name}"`) ? message : `${name}: ${message}`;

/** Waits until the server has a file, and tries a failed upload again. What it throws names the file. */
export async function whenUploaded(file: DraftFile): Promise<Required<DraftFile>> {
  const upload = uploadOf(file);
  try {
    if (upload.state === "stored") return { ...file, attachment: upload.attachment };
    if (upload.state === "running") return { ...file, attachment: await upload.done };
    if (upload.file) return { ...file, attachment: await startUpload(file.key, upload.file) };
    throw upload.error;
  } catch (cause) {
    throw new Error(failureOf(file, asError(cause)), { cause });
  }
}

const isDeleted = async (attachment: Attachment): Promise<boolean> =>
  (await fetch(attachmentUrl(attachment), { method: "HEAD" })).status === 404;

export type FileWithUpload = { file: DraftFile; upload: Upload };

export function useUploads(files: DraftFile[]): FileWithUpload[] {
  const all = useCell(uploads, (value) => (files.length > 0 ? value : undefined));
  const areDeleted = useQueries({
    queries: files.map(({ key, attachment }) => ({
      queryKey: ["upload is deleted", key],
      queryFn: attachment ? () => isDeleted(attachment) : skipToken,
      // One that this page has just uploaded needs no check yet.
      initialData: all?.has(key) ? false : undefined,
      staleTime: RECHECK_MS,
    })),
  });
  return files.map((file, index) => ({ file, upload: areDeleted[index]?.data ? DELETED : uploadOf(file, all) }));
}
