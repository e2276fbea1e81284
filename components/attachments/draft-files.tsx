import { clsx } from "clsx";
import { CircleX, Info, RotateCw, Upload, X, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { failureOf, useUploads, type DraftFile, type FileWithUpload } from "@/components/data/uploads";
import { withInvisiblesShown } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import { scalingWarning } from "@/server/core/attachment-words";
import { isImage } from "@/server/core/attachments";
import { AttachmentButton, FILE_CHIP, FileLabel } from "./attachment-list";
import type { DraftFiles } from "./use-draft-files";

function ChipButton({ label, Icon, onClick }: { label: string; Icon: LucideIcon; onClick: () => void }) {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      onClick={onClick}
      className="grid h-full w-7 shrink-0 place-items-center rounded-md text-muted hover:bg-chip hover:text-primary max-md:w-10"
    >
      <Icon />
    </button>
  );
}

function FileChip({ file: { name }, upload, children }: FileWithUpload & { children?: ReactNode }) {
  return (
    <li aria-busy={upload.state === "running"} className={clsx(FILE_CHIP, upload.state === "failed" && "border-red")}>
      {upload.state === "stored" ? (
        <AttachmentButton attachment={upload.attachment} />
      ) : (
        <span className="flex min-w-0 items-center gap-1.5 pr-2 pl-0.75">
          {upload.state === "running" ? (
            <FileLabel
              icon={<Upload aria-label="Uploading" className="text-accent motion-safe:animate-pulse" />}
              name={name}
              fact={`${Math.floor(upload.fraction * 100)}%`}
            />
          ) : (
            <FileLabel icon={<CircleX className="text-red" />} name={name} fact="Failed" />
          )}
        </span>
      )}
      {children}
    </li>
  );
}

/** The files of a message that has left the box. Later messages wait behind it, so a slow upload can be stopped. */
export function OutgoingFiles({ files = [] }: { files?: DraftFile[] }) {
  const uploads = useUploads(files);
  if (files.length === 0) return null;
  return (
    <ul aria-label="Attachments" className="my-1 flex flex-wrap gap-1.5">
      {uploads.map(({ file, upload }) => (
        <FileChip key={file.key} file={file} upload={upload}>
          {upload.state === "running" && (
            <ChipButton label={`Stop uploading ${file.name}`} Icon={X} onClick={upload.abort} />
          )}
        </FileChip>
      ))}
    </ul>
  );
}

type Props = {
  draft: DraftFiles;
  /** The name of the model or the agent that will get them, if it takes no images. */
  takesNoImages: string | undefined;
  className: string;
  /** The button that had the focus has gone. */
  onFocusLost: () => void;
};

/** The files that wait in a box, and what is wrong with them. */
export function DraftFileList({ draft, takesNoImages, className, onFocusLost }: Props) {
  const faults = draft.uploads.flatMap(({ file, upload }) =>
    upload.state === "failed" ? withInvisiblesShown(failureOf(file, upload.error)) : [],
  );
  const cautions =
    takesNoImages && draft.attachments.some(isImage)
      ? [`${takesNoImages} takes no images. It will only be told that one was attached.`]
      : draft.attachments.flatMap((attachment) => scalingWarning(attachment) ?? []);
  function act(change: (file: DraftFile) => void, file: DraftFile): void {
    change(file);
    onFocusLost();
  }
  return (
    <div className={clsx("flex flex-col gap-1.5 empty:hidden", className)}>
      {draft.files.length > 0 && (
        <ul aria-label="Attachments to send" className="flex max-h-[20vh] flex-wrap gap-1.5 overflow-y-auto">
          {draft.uploads.map(({ file, upload }) => (
            <FileChip key={file.key} file={file} upload={upload}>
              {upload.state === "failed" && upload.file && (
                <ChipButton label={`Try ${file.name} again`} Icon={RotateCw} onClick={() => act(draft.retry, file)} />
              )}
              <ChipButton label={`Remove ${file.name}`} Icon={X} onClick={() => act(draft.discard, file)} />
            </FileChip>
          ))}
        </ul>
      )}
      <ErrorNote error={faults.length > 0 ? new Error(faults.join("\n")) : null} />
      <ErrorNote error={draft.error} onDismiss={() => draft.setError(null)} />
      {cautions.length > 0 && (
        <output className="flex gap-1.5 text-meta wrap-anywhere text-secondary">
          <Info className="mt-px" /> {withInvisiblesShown(cautions.join(" "))}
        </output>
      )}
    </div>
  );
}
