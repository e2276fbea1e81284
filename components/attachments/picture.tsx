import { ImageOff } from "lucide-react";
import { useState } from "react";
import { attachmentUrl, type Attachment } from "@/server/core/attachments";

/** An attached image. `className` gives it a fixed size, so that nothing moves when it has loaded. */
export function Picture({ attachment, alt, className }: { attachment: Attachment; alt: string; className: string }) {
  const [failed, setFailed] = useState(false);
  if (failed) return <ImageOff aria-label="The image cannot be loaded" className="m-auto text-muted" />;
  return (
    <img
      src={attachmentUrl(attachment)}
      alt={alt}
      loading="lazy"
      decoding="async"
      draggable={false}
      className={className}
      onError={() => setFailed(true)}
    />
  );
}
