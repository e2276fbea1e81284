import { clsx } from "clsx";
import { FileText } from "lucide-react";
import { useState, type ReactNode } from "react";
import { byteSize, withInvisiblesShown } from "@/components/ui/format";
import { isImage, type Attachment } from "@/server/core/attachments";
import { AttachmentDialog } from "./attachment-dialog";
import { Picture } from "./picture";

export const FILE_CHIP =
  "flex h-8 max-w-full items-center rounded-md border bg-card text-meta text-primary max-md:h-10";

/** An icon or a thumbnail, a name, and a short fact. */
export function FileLabel({ icon, name, fact }: { icon: ReactNode; name: string; fact?: string }) {
  return (
    <>
      <span className="grid size-6 shrink-0 place-items-center overflow-hidden rounded-sm bg-chip">{icon}</span>
      <span className="max-w-48 truncate font-medium">{withInvisiblesShown(name)}</span>{" "}
      <span className="shrink-0 text-muted tabular-nums">{fact}</span>
    </>
  );
}

type ButtonProps = { attachment: Attachment; asTile?: boolean };

/** Opens an attachment: an image at a larger size, or the start of a text file. */
export function AttachmentButton({ attachment, asTile = false }: ButtonProps) {
  const [isOpen, setOpen] = useState(false);
  const { name, bytes } = attachment;
  const icon = isImage(attachment) ? (
    <Picture attachment={attachment} alt="" className="size-6 object-cover" />
  ) : (
    <FileText className="text-muted" />
  );
  return (
    <>
      <button
        type="button"
        title={withInvisiblesShown(name)}
        aria-label={asTile ? withInvisiblesShown(name) : undefined}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
        className={
          asTile
            ? "flex h-24 w-36 cursor-zoom-in! overflow-hidden rounded-md border bg-card hover:border-edge"
            : "flex h-full min-w-0 items-center gap-1.5 rounded-md pr-2 pl-0.75 hover:bg-chip"
        }
      >
        {asTile ? (
          <Picture attachment={attachment} alt="" className="size-full object-scale-down" />
        ) : (
          <FileLabel icon={icon} name={name} fact={byteSize(bytes)} />
        )}
      </button>
      {isOpen && <AttachmentDialog attachment={attachment} onClose={() => setOpen(false)} />}
    </>
  );
}

type Props = {
  attachments: Attachment[] | undefined;
  /** Gives an image a chip, as a text file has. */
  compact?: boolean;
  className?: string;
};

/** The attachments of a prompt, a message or a call's result. */
export function AttachmentList({ attachments, compact = false, className }: Props) {
  if (!attachments?.length) return null;
  return (
    <ul aria-label="Attachments" className={clsx("flex flex-wrap items-end gap-1.5", className)}>
      {attachments.map((attachment, index) => {
        const asTile = !compact && isImage(attachment);
        return (
          // oxlint-disable-next-line react/no-array-index-key -- a list can have one file twice
          <li key={index} className={asTile ? undefined : FILE_CHIP}>
            <AttachmentButton attachment={attachment} asTile={asTile} />
          </li>
        );
      })}
    </ul>
  );
}
