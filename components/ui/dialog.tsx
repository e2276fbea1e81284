import { clsx } from "clsx";
import { useEffect, useId, useRef, type ReactNode } from "react";
import { createPortal } from "react-dom";

/** A modal that is open while it is rendered. Going Back or Forward closes it. */
export function Dialog({
  title,
  bare,
  wide,
  onClose,
  children,
}: {
  title: string;
  /** Its title is for screen readers alone, and it has no padding. */
  bare?: boolean;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    const element = dialog.current;
    const opener = document.activeElement;
    const close = () => element?.close();
    element?.showModal();
    element?.querySelector("input")?.focus();
    addEventListener("popstate", close);
    // This also runs when the task's pane is hidden. A hidden modal that stayed open would still block the page.
    return () => {
      removeEventListener("popstate", close);
      close();
      if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
    };
  }, []);
  return createPortal(
    <dialog
      ref={dialog}
      aria-labelledby={titleId}
      closedby="any"
      // In development React runs effects twice, so a close event can arrive when the dialog is open again.
      onClose={({ currentTarget }) => currentTarget.open || onClose()}
      className={clsx(
        "mx-auto mt-[10vh] max-h-[80vh] max-w-[calc(100vw-1.5rem)] rounded-lg border border-edge bg-card text-ui text-primary backdrop:bg-scrim",
        wide ? "w-180" : "w-lg",
        !bare && "p-4",
      )}
    >
      <h2 id={titleId} className={bare ? "sr-only" : "mb-2 text-body font-semibold wrap-anywhere"}>
        {title}
      </h2>
      {children}
    </dialog>,
    document.body,
  );
}
