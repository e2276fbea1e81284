import { useState } from "react";
import { z } from "zod";
import { newRequestId } from "@/components/data/http";
import { StoredValue, useStored } from "@/components/data/stored";
import { DraftFile, forgetUpload, hasFailed, startUpload, useUploads, whenUploaded } from "@/components/data/uploads";
import { LIMITS, OVER_ATTACHMENT_LIMIT } from "@/server/core/limits";

const storedFiles = new StoredValue(z.array(DraftFile), []);

const TOO_MANY = `One message takes up to ${LIMITS.attachments} attachments.`;

/** What can be told without the file's bytes. The server reads those, and says whether it takes their type. */
function whyNotAttached({ size }: File, attached: number): string | null {
  if (size > LIMITS.attachmentBytes) return `It is ${OVER_ATTACHMENT_LIMIT}.`;
  if (size === 0) return "It is empty.";
  return attached >= LIMITS.attachments ? TOO_MANY : null;
}

const inWords = (files: { name: string }[]): string =>
  files.length > 3 ? `${files.length} files` : files.map(({ name }) => name).join(", ");

/** The files that wait in a box with its text. Each is uploaded at once, and then outlasts a reload as the text does. */
export function useDraftFiles(box: string) {
  const [files, update] = useStored(`attachments:${box}`, storedFiles);
  const [error, setError] = useState<Error | null>(null);
  const uploads = useUploads(files);

  function keepWhenUploaded(file: DraftFile): void {
    whenUploaded(file).then(
      (stored) => update((all) => all.map((each) => (each.key === file.key ? stored : each))),
      // The file's chip shows the failure.
      () => {},
    );
  }

  function add(picked: File[], folders: File[] = []): void {
    const refused = new Map<string, File[]>(folders.length > 0 ? [["A folder cannot be attached.", folders]] : []);
    let attached = files.length;
    for (const each of picked) {
      const why = whyNotAttached(each, attached);
      if (why) {
        refused.set(why, [...(refused.get(why) ?? []), each]);
        continue;
      }
      const file = { key: newRequestId(), name: each.name };
      void startUpload(file.key, each);
      attached = update((all) => [...all, file]).length;
      keepWhenUploaded(file);
    }
    const lines = [...refused].map(([why, those]) => `Not attached: ${inWords(those)}. ${why}`);
    setError(lines.length > 0 ? new Error(lines.join("\n")) : null);
  }

  function remove(gone: DraftFile[]): void {
    update((all) => all.filter((file) => !gone.some(({ key }) => key === file.key)));
    setError(null);
  }

  /** Whether the files can go as they are. If not, `error` says why. */
  function check(): boolean {
    const failed = uploads.filter(({ upload }) => upload.state === "failed").map(({ file }) => file);
    const why =
      failed.length > 0
        ? `Nothing was sent, because ${inWords(failed)} could not be attached.`
        : files.length > LIMITS.attachments && TOO_MANY;
    setError(why ? new Error(why) : null);
    return !why;
  }

  return {
    files,
    uploads,
    /** Those that the server has. */
    attachments: uploads.flatMap(({ upload }) => (upload.state === "stored" ? upload.attachment : [])),
    isUploading: uploads.some(({ upload }) => upload.state === "running"),
    error,
    setError,
    add,
    check,
    retry: (file: DraftFile): void => {
      setError(null);
      keepWhenUploaded(file);
    },
    /** Takes out files that have been sent, or that are on their way. Their uploads go on. */
    remove,
    discard: (file: DraftFile): void => {
      remove([file]);
      forgetUpload(file);
    },
    /** Puts back the files of a message that was not sent. */
    restore(unsent: DraftFile[] = []): void {
      update((all) => [...all, ...unsent]);
      // The upload of one may have ended, or still run, after that of another stopped the message.
      for (const file of unsent) if (!hasFailed(file)) keepWhenUploaded(file);
    },
  };
}

export type DraftFiles = ReturnType<typeof useDraftFiles>;
