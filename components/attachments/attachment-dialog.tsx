import { Download, ExternalLink } from "lucide-react";
import { useTextPreview } from "@/components/data/attachments";
import { Button, buttonClass } from "@/components/ui/button";
import { Code } from "@/components/ui/code";
import { Dialog } from "@/components/ui/dialog";
import { byteSize, plain, withInvisiblesShown } from "@/components/ui/format";
import { ErrorNote, Skeleton } from "@/components/ui/notice";
import { attachmentUrl, isImage, type Attachment } from "@/server/core/attachments";
import { Picture } from "./picture";

export function AttachmentDialog({ attachment, onClose }: { attachment: Attachment; onClose: () => void }) {
  const name = withInvisiblesShown(attachment.name);
  return (
    <Dialog wide title={name} onClose={onClose}>
      {isImage(attachment) ? (
        <div className="grid h-[56vh] place-items-center overflow-hidden rounded-md border bg-side">
          <Picture attachment={attachment} alt={name} className="h-[56vh] w-full object-scale-down" />
        </div>
      ) : (
        <TextPreview attachment={attachment} />
      )}
      <div className="mt-3 flex flex-wrap items-center justify-end gap-2">
        <span className="mr-auto text-meta text-muted max-md:hidden">{byteSize(attachment.bytes)}</span>
        {isImage(attachment) && (
          <a href={attachmentUrl(attachment)} target="_blank" rel="noreferrer" className={buttonClass({})}>
            <ExternalLink /> Full size
          </a>
        )}
        <a href={attachmentUrl(attachment)} download={attachment.name} className={buttonClass({})}>
          <Download /> Download
        </a>
        <Button onClick={onClose}>Close</Button>
      </div>
    </Dialog>
  );
}

function TextPreview({ attachment }: { attachment: Attachment }) {
  const { data, error, failureReason } = useTextPreview(attachment);
  const fault = error ?? failureReason;
  if (!data) return fault ? <ErrorNote error={fault} /> : <Skeleton label="Loading the file" />;
  return (
    <>
      <Code className="max-h-[54vh]! rounded-md border">{plain(data.text)}</Code>
      {data.cut && <p className="mt-1.5 text-meta text-muted">This is its start. Download it for the rest.</p>}
    </>
  );
}
