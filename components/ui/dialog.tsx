import { useEffect, useId, useRef, type ReactNode } from "react";

/** A modal that is open while it is rendered. */
export function Dialog({ title, onClose, children }: { title: string; onClose: () => void; children: ReactNode }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={titleId}
      closedby="any"
      onClose={onClose}
      className="mx-auto mt-[12vh] max-h-[76vh] w-[min(32rem,calc(100vw-1.5rem))] max-w-none rounded-lg border border-edge bg-card p-4 text-ui text-primary backdrop:bg-scrim"
    >
      <h2 id={titleId} className="mb-2 text-body font-semibold wrap-anywhere">
        {title}
      </h2>
      {children}
    </dialog>
  );
}
