import { useEffect, useRef } from "react";
import { AttachButton } from "@/components/attachments/attach-button";
import { DraftFileList } from "@/components/attachments/draft-files";
import { FileTarget } from "@/components/attachments/file-target";
import type { DraftFiles } from "@/components/attachments/use-draft-files";
import { MentionBox } from "@/components/mentions/mention-box";
import { Field } from "@/components/ui/field";
import { sendsOnEnter } from "@/components/ui/keys";

type Props = {
  text: string;
  draft: DraftFiles;
  takesNoImages: string | undefined;
  workspace: string | undefined;
  takesFocus: boolean;
  onChange: (text: string) => void;
};

export function PromptBox({ text, draft, takesNoImages, workspace, takesFocus, onChange }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (takesFocus) box.current?.focus();
  }, [takesFocus]);

  function attach(files: File[], folders?: File[]): void {
    draft.add(files, folders);
    box.current?.focus();
  }

  return (
    <Field label="Prompt" wide>
      {(id) => (
        <FileTarget onFiles={attach} className="rounded-md border border-field bg-centre focus-within:border-accent">
          <MentionBox
            id={id}
            ref={box}
            required
            folder={workspace === undefined ? undefined : { workspace }}
            placeholder="What should the agent do? Use @ for a file, or paste an image."
            className="block field-sizing-content max-h-80 min-h-16 w-full resize-none px-2.5 py-2 text-body outline-none"
            listClassName="inset-x-0 top-full mt-1"
            value={text}
            onChange={({ target }) => onChange(target.value)}
            onKeyDown={(event) => {
              if (!sendsOnEnter(event)) return;
              event.preventDefault();
              event.currentTarget.form?.requestSubmit();
            }}
          />
          <div className="flex items-end gap-1 p-1">
            <DraftFileList
              draft={draft}
              takesNoImages={takesNoImages}
              className="min-w-0 flex-1 p-1.5"
              onFocusLost={() => box.current?.focus()}
            />
            <AttachButton className="ml-auto" onFiles={attach} />
          </div>
        </FileTarget>
      )}
    </Field>
  );
}
