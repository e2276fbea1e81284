import { clsx } from "clsx";
import { Paperclip } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from "react";
import { pastedFiles } from "./pasted-files";

type Props = {
  className: string;
  /** Shown in place of the invitation to drop. */
  whyNot?: string;
  onFiles: (files: File[], folders?: File[]) => void;
  children: ReactNode;
};

const hasFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes("Files") ?? false;

/** A box that takes the files that are pasted into it, or dropped anywhere on its pane. */
export function FileTarget({ className, whyNot, onFiles, children }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const [isOver, setOver] = useState(false);
  const takeDropped = useEffectEvent(({ items }: DataTransfer) => {
    const filesOf = (areFolders: boolean) =>
      [...items]
        .filter((item) => (item.webkitGetAsEntry()?.isDirectory ?? false) === areFolders)
        .flatMap((item) => item.getAsFile() ?? []);
    onFiles(filesOf(false), filesOf(true));
  });

  // Unless it is prevented, a drop beside the pane makes the browser open the file.
  useEffect(() => {
    const pane = box.current?.closest("[data-pane], main");
    const isInPane = (target: EventTarget | null) => target instanceof Node && (pane?.contains(target) ?? false);
    const stop = new AbortController();
    function onDrag(event: DragEvent): void {
      if (!hasFiles(event)) return;
      event.preventDefault();
      setOver(event.type !== "drop" && isInPane(event.type === "dragleave" ? event.relatedTarget : event.target));
      if (event.type === "drop" && event.dataTransfer && isInPane(event.target)) takeDropped(event.dataTransfer);
    }
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, stop);
    return () => stop.abort();
  }, []);

  return (
    <div
      ref={box}
      className={clsx("relative", className)}
      onPaste={(event) => {
        const files = pastedFiles(event.clipboardData);
        if (files.length === 0) return;
        event.preventDefault();
        onFiles(files);
      }}
    >
      {children}
      {isOver && (
        <p className="pointer-events-none absolute -inset-px flex items-center justify-center gap-2 rounded-[inherit] border-2 border-dashed border-accent bg-accent-tint px-3 font-medium text-accent">
          <Paperclip /> {whyNot ?? "Drop images or text files to attach them"}
        </p>
      )}
    </div>
  );
}
