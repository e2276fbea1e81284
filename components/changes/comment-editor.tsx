import { useLayoutEffect, useRef, type KeyboardEvent } from "react";
import { lineName } from "@/components/comments/quotation";
import { Cell } from "@/components/data/cell";
import type { DraftPlace } from "@/components/data/draft-comments";
import { sendsOnEnter } from "@/components/ui/keys";

/** The id of the draft comment that is being written. It is kept here, since the diff draws only what is on screen. */
export const openDraft = new Cell<string | null>(null);

/** The draft whose box should have the focus. A box is made anew when its comment moves, and must not lose it then. */
let focusedDraft: string | null = null;

/** The path of the file whose comment is being typed. */
export const typingIn = new Cell<string | null>(null);

/** How many frames a new box waits for the diff library to give it a place. Until then it cannot take the focus. */
const MOST_FRAMES = 30;

export function editDraft(id: string): void {
  focusedDraft = id;
  openDraft.set(id);
}

type Props = { draft: DraftPlace; text: string; onChange: (text: string) => void; onDone: () => void };

export function CommentEditor({ draft, text, onChange, onDone }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    let frame = 0;
    let framesLeft = MOST_FRAMES;
    function takeFocus(): void {
      if (focusedDraft !== draft.id || !box.current) return;
      box.current.focus({ preventScroll: true });
      box.current.selectionStart = box.current.value.length;
      framesLeft -= 1;
      if (document.activeElement !== box.current && framesLeft > 0) frame = requestAnimationFrame(takeFocus);
    }
    takeFocus();
    return () => {
      cancelAnimationFrame(frame);
      if (focusedDraft === draft.id) typingIn.set(null);
    };
  }, [draft.id]);

  function onFocus(): void {
    editDraft(draft.id);
    typingIn.set(draft.path);
  }

  function onBlur(): void {
    typingIn.set(null);
    queueMicrotask(() => {
      if (box.current?.checkVisibility() && focusedDraft === draft.id) focusedDraft = null;
    });
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (!sendsOnEnter(event) && (event.key !== "Escape" || event.nativeEvent.isComposing)) return;
    event.preventDefault();
    onDone();
  }

  return (
    <textarea
      ref={box}
      aria-label={`Comment on ${lineName(draft)}`}
      placeholder="What should change here?"
      rows={1}
      value={text}
      onChange={({ target }) => onChange(target.value)}
      onFocus={onFocus}
      onBlur={onBlur}
      onKeyDown={onKeyDown}
      className="mt-0.5 block field-sizing-content max-h-[30vh] w-full resize-none text-body outline-none"
    />
  );
}
