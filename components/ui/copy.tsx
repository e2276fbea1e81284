import { useMutation } from "@tanstack/react-query";
import { Check, Copy } from "lucide-react";
import { useEffect } from "react";
import { Button } from "./button";
import { ErrorNote } from "./notice";

const COPIED_MS = 2500;

/** Over plain HTTP a page has no Clipboard API, but may still copy what is selected. */
function copyBySelecting(text: string): void {
  const focused = document.activeElement;
  const box = Object.assign(document.createElement("textarea"), { value: text, readOnly: true, className: "sr-only" });
  // Nothing behind an open dialog can be selected.
  (document.querySelector("dialog[open]") ?? document.body).append(box);
  box.focus({ preventScroll: true });
  box.select();
  const isCopied = document.execCommand("copy");
  box.remove();
  if (focused instanceof HTMLElement) focused.focus();
  if (!isCopied) throw new Error("The browser did not let the page copy it.");
}

/** It takes a promise, since Safari lets a page copy only during the click. */
async function copy(getText: () => Promise<string>): Promise<void> {
  if (!isSecureContext) return copyBySelecting(await getText());
  const blob = getText().then((text) => new Blob([text], { type: "text/plain" }));
  // The blob is awaited too, so that a failure to get the text is told in its own words.
  await Promise.all([blob, navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })])]);
}

/** Copies to the clipboard. `isSuccess` stays true for long enough to show “Copied”. */
export function useCopying() {
  const copying = useMutation({ mutationFn: copy });
  const { isSuccess, reset } = copying;
  useEffect(() => {
    const timer = isSuccess ? setTimeout(reset, COPIED_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isSuccess, reset]);
  return copying;
}

/** A text with a Copy button. `name` completes the button's label, as in “Copy the link”. */
export function Copyable({ name, text }: { name: string; text: string }) {
  const copying = useCopying();
  return (
    <div className="flex flex-col gap-1">
      <div className="relative flex items-start gap-2 rounded-md border bg-card py-1.5 pr-1.5 pl-2.5">
        <code className="min-w-0 flex-1 self-center text-code break-all whitespace-pre-wrap text-primary select-all">
          {text}
        </code>
        <Button
          size="small"
          className="w-20"
          aria-label={`Copy ${name}`}
          onClick={() => copying.mutate(async () => text)}
        >
          {copying.isSuccess ? <Check /> : <Copy />} {copying.isSuccess ? "Copied" : "Copy"}
        </Button>
        <output className="sr-only">{copying.isSuccess && `Copied ${name}`}</output>
      </div>
      <ErrorNote error={copying.error} />
    </div>
  );
}
