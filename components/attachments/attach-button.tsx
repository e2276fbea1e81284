import { Paperclip } from "lucide-react";
import { useRef } from "react";
import { Button } from "@/components/ui/button";

const LABEL = "Attach images or text files";

/** It offers every file, since a text file can have any name. */
export function AttachButton({ className, onFiles }: { className?: string; onFiles: (files: File[]) => void }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <span className={className}>
      <Button
        look="quiet"
        aria-label={LABEL}
        title={LABEL}
        className="flex! px-1.5! max-md:px-3!"
        onClick={() => input.current?.click()}
      >
        <Paperclip />
      </Button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])]);
          // Otherwise the same file could not be picked again.
          target.value = "";
        }}
      />
    </span>
  );
}
