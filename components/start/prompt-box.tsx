import { useEffect, useRef } from "react";
import { MentionBox } from "@/components/mentions/mention-box";
import { Field } from "@/components/ui/field";
import { sendsOnEnter } from "@/components/ui/keys";

type Props = { text: string; workspace: string | undefined; takesFocus: boolean; onChange: (text: string) => void };

export function PromptBox({ text, workspace, takesFocus, onChange }: Props) {
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (takesFocus) box.current?.focus();
  }, [takesFocus]);
  return (
    <Field label="Prompt" wide>
      {(id) => (
        <div className="relative rounded-md border border-field bg-centre focus-within:border-accent">
          <MentionBox
            id={id}
            ref={box}
            required
            folder={workspace === undefined ? undefined : { workspace }}
            placeholder="What should the agent do? Use @ for a file, or paste an image."
            className="block field-sizing-content max-h-80 min-h-20 w-full resize-none px-2.5 py-2 text-body outline-none"
            listClassName="inset-x-0 top-full mt-1"
            value={text}
            onChange={({ target }) => onChange(target.value)}
            onKeyDown={(event) => {
              if (!sendsOnEnter(event)) return;
              event.preventDefault();
              event.currentTarget.form?.requestSubmit();
            }}
          />
        </div>
      )}
    </Field>
  );
}
