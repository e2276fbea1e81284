import { useId, useState } from "react";
import { Markdown } from "@/components/markdown/markdown";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { plain } from "@/components/ui/format";
import type { OpenQuestion } from "@/server/core/questions";
import { headline } from "@/server/core/text";

type Props = { text: string; questions: OpenQuestion[]; onPick: (questionId: string) => void; onClose: () => void };

/** Asks which of a task's open questions a text answers. */
export function QuestionPicker({ text, questions, onPick, onClose }: Props) {
  // The list stays as it was when the dialog opened, so that no question slides under the pointer.
  const [offered] = useState(questions);
  const prefix = useId();
  return (
    <Dialog title="Which question does it answer?" onClose={onClose}>
      <p className="rounded-md bg-accent-tint px-3 py-2 wrap-anywhere">{plain(headline(text, 300))}</p>
      <ul className="my-3 divide-y rounded-md border">
        {offered.map((question) => {
          const open = questions.some(({ id }) => id === question.id);
          return (
            <li key={question.id} className="flex items-start gap-3 py-2 pr-2 pl-3">
              <div id={prefix + question.id} className="min-w-0 grow self-center *:text-ui">
                <Markdown text={question.text} />
              </div>
              <Button
                look="tinted"
                aria-describedby={prefix + question.id}
                disabled={!open}
                onClick={() => onPick(question.id)}
              >
                {open ? "Answer this" : "Closed"}
              </Button>
            </li>
          );
        })}
      </ul>
      <div className="flex justify-end">
        <Button size="form" onClick={onClose}>
          Leave it queued
        </Button>
      </div>
    </Dialog>
  );
}
