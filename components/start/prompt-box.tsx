import { useEffect, useRef, type ReactNode } from "react";
import { AttachButton } from "@/components/attachments/attach-button";
import { DraftFileList } from "@/components/attachments/draft-files";
import { FileTarget } from "@/components/attachments/file-target";
import type { DraftFiles } from "@/components/attachments/use-draft-files";
import { MentionBox } from "@/components/mentions/mention-box";
import { sendsOnEnter } from "@/components/ui/keys";

type Props = {
  text: string;
  draft: DraftFiles;
  takesNoImages: string | undefined;
  workspace: string | undefined;
  takesFocus: boolean;
  onChange: (text: string) => void;
  /** The two groups of pickers under the text. A narrow box gives each a row. */
  choices: ReactNode;
  safeguards: ReactNode;
  /** What follows the button that attaches. */
  buttons: ReactNode;
  /** What comes under the pickers. */
  children: ReactNode;
};

export function PromptBox({
  text,
  draft,
  takesNoImages,
  workspace,
  takesFocus,
  onChange,
  choices,
  safeguards,
  buttons,
  children,
}: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (takesFocus) box.current?.focus();
  }, [takesFocus]);

  function attach(files: File[], folders?: File[]): void {
    draft.add(files, folders);
    box.current?.focus();
  }

  return (
    <FileTarget onFiles={attach} className="rounded-lg border border-field bg-card focus-within:border-accent">
      <div className="relative">
        <MentionBox
          ref={box}
          aria-label="Prompt"
          required
          rows={1}
          folder={workspace === undefined ? undefined : { workspace }}
          placeholder="What should an agent do? Use @ for a file, or paste an image."
          className="block field-sizing-content max-h-80 w-full resize-none px-3 pt-2.5 pb-2 text-body outline-none @max-lg:min-h-15.5"
          listClassName="inset-x-0 top-full"
          value={text}
          onChange={({ target }) => onChange(target.value)}
          onKeyDown={(event) => {
            if (!sendsOnEnter(event)) return;
            event.preventDefault();
            event.currentTarget.form?.requestSubmit();
          }}
        />
      </div>
      <DraftFileList
        draft={draft}
        takesNoImages={takesNoImages}
        className="px-3 py-1"
        onFocusLost={() => box.current?.focus()}
      />
      {/* The width alone decides between one row and two. Only on a phone do long names take another. */}
      <div className="flex gap-x-1 pt-1 pr-2 pb-2 pl-1.5 @max-xl:flex-col @max-xl:pt-0">
        <div className="grid min-w-0 auto-cols-[minmax(0,max-content)] grid-flow-col gap-x-1 @max-md:flex @max-md:flex-wrap">
          {choices}
        </div>
        <div className="flex shrink-0 grow @xl:gap-1">
          {safeguards}
          <AttachButton onFiles={attach} />
          {buttons}
        </div>
      </div>
      {children}
    </FileTarget>
  );
}
