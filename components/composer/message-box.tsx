import { clsx } from "clsx";
import { useRef, useState, type KeyboardEvent, type ReactNode, type RefObject } from "react";
import { AttachButton } from "@/components/attachments/attach-button";
import { DraftFileList } from "@/components/attachments/draft-files";
import { FileTarget } from "@/components/attachments/file-target";
import type { DraftFiles } from "@/components/attachments/use-draft-files";
import { defineCommand, describeKeys } from "@/components/commands/registry";
import { useCommand } from "@/components/commands/use-command";
import { MentionBox } from "@/components/mentions/mention-box";
import { Button } from "@/components/ui/button";
import { hasMod, Hint, modKey, sendsOnEnter } from "@/components/ui/keys";
import { ErrorNote } from "@/components/ui/notice";
import type { FileNamesOf } from "@/server/core/file-names";
import type { Timing } from "@/server/core/vocabulary";
import { TIMINGS } from "./timings";
import { Tray } from "./tray";

export const WRITE_MESSAGE = defineCommand({
  group: "This task",
  label: "Write a message",
  keys: ["m"],
  forOperators: true,
});
describeKeys(
  "In the composer",
  {
    "Send for the next step": "↵",
    "Send after this turn": "Mod↵",
    "Send now": "Mod⇧↵",
    "Send as a standing message": "Alt ↵",
    "New line": "⇧↵",
    "Name a file": "@",
  },
  { forOperators: true },
);

export const CHIP = "rounded-sm bg-chip px-1.5 py-0.5 font-medium text-primary";

type Props = {
  ref?: RefObject<HTMLTextAreaElement | null>;
  label: string;
  placeholder: string;
  text: string;
  /** The folder whose files `@` offers. */
  folder?: FileNamesOf;
  /** The files that go with the text. */
  files?: DraftFiles;
  /** Why no file can be added. */
  whyNoFiles?: string;
  /** The name of the recipient's model or agent, if it takes no images. */
  takesNoImages?: string;
  /** There is something to send even with no text. */
  hasExtras?: boolean;
  error: Error | null;
  /** Why Enter sends nothing for now. A click on the button still does. */
  blockedBecause?: string;
  /** If given, the box has one button with this label, in place of the choice of timings. */
  onlyButton?: string;
  /** Leaves out the buttons that send. */
  noButtons?: boolean;
  /** Whether “Now” is offered. */
  interrupts?: boolean;
  above: ReactNode;
  below?: ReactNode;
  actions?: ReactNode;
  /** The line that names the recipients. */
  children: ReactNode;
  onChange: (text: string) => void;
  /** `asStanding` says that Alt was held. */
  onSend: (when: Timing, asStanding?: boolean) => void;
  onKeyDown?: (event: KeyboardEvent) => void;
};

export function MessageBox({
  ref,
  label,
  placeholder,
  text,
  folder,
  files,
  whyNoFiles,
  takesNoImages,
  hasExtras,
  error,
  blockedBecause,
  onlyButton,
  noButtons,
  interrupts = true,
  above,
  below,
  actions,
  children,
  onChange,
  onSend,
  onKeyDown,
}: Props) {
  const ownRef = useRef<HTMLTextAreaElement>(null);
  const box = ref ?? ownRef;
  useCommand(WRITE_MESSAGE, () => box.current?.focus());
  const isEmpty = !text && !hasExtras;
  const [refusal, setRefusal] = useState<string>();

  function attach(picked: File[], folders?: File[]): void {
    setRefusal(whyNoFiles);
    if (!whyNoFiles) files?.add(picked, folders);
    box.current?.focus();
  }

  function sendOnEnter(event: KeyboardEvent): void {
    if (!sendsOnEnter(event)) return onKeyDown?.(event);
    event.preventDefault();
    if (blockedBecause) return;
    onSend(hasMod(event) ? (event.shiftKey ? "now" : "after_turn") : "next_step", event.altKey);
  }
  return (
    <div className="mx-auto w-full max-w-240 shrink-0 px-5 pb-4 @max-xl:px-2 @max-xl:pb-2">
      <Tray>{above}</Tray>
      <FileTarget
        whyNot={whyNoFiles}
        onFiles={attach}
        className="rounded-lg border border-field bg-card p-2 focus-within:border-accent"
      >
        <div className="flex flex-wrap items-center gap-1.5 px-1 text-meta text-muted">{children}</div>
        <MentionBox
          ref={box}
          folder={folder}
          listClassName="inset-x-0 bottom-full mb-1"
          aria-label={label}
          placeholder={placeholder}
          rows={1}
          value={text}
          onChange={(event) => onChange(event.target.value)}
          onKeyDown={sendOnEnter}
          className={clsx(
            "my-1.5 block field-sizing-content max-h-[30vh] w-full resize-none px-1 text-body outline-none",
            !whyNoFiles && isEmpty && "@max-xl:pr-8",
          )}
        />
        {files && (
          <DraftFileList
            draft={files}
            takesNoImages={takesNoImages}
            className="px-1 pb-1.5"
            onFocusLost={() => box.current?.focus()}
          />
        )}
        {refusal && refusal === whyNoFiles && (
          <ErrorNote error={new Error(refusal)} className="px-1 pb-1" onDismiss={() => setRefusal(undefined)} />
        )}
        <ErrorNote error={blockedBecause ? new Error(blockedBecause) : error} className="px-1 pb-1" />
        {/* In a narrow pane an empty box has no row of buttons, so the one that attaches sits beside the text. */}
        <div className="flex">
          {!whyNoFiles && (
            <AttachButton className={clsx(isEmpty && "right-1 bottom-1 @max-xl:absolute")} onFiles={attach} />
          )}
          <div className={clsx("ml-auto flex gap-1 @max-xl:[&_kbd]:hidden", isEmpty && "@max-xl:hidden")}>
            {actions}
            {!noButtons &&
              !onlyButton &&
              (["now", "after_turn"] as const).slice(interrupts ? 0 : 1).map((timing) => (
                <Button key={timing} look="quiet" title={TIMINGS[timing].help} onClick={() => onSend(timing)}>
                  {TIMINGS[timing].label} <Hint>{`${modKey()}${timing === "now" ? "⇧" : ""}↵`}</Hint>
                </Button>
              ))}
            {!noButtons && (
              <Button
                look="primary"
                title={onlyButton || below ? undefined : TIMINGS.next_step.help}
                onClick={() => onSend("next_step")}
              >
                {onlyButton ?? (below ? "Send" : TIMINGS.next_step.label)} {!blockedBecause && <Hint>↵</Hint>}
              </Button>
            )}
          </div>
        </div>
      </FileTarget>
      {below && <p className="mt-1.5 px-3 text-meta text-muted">{below}</p>}
    </div>
  );
}
