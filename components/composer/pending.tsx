import { Clock, Pencil } from "lucide-react";
import { useAction } from "@/components/data/commands";
import { Age } from "@/components/ui/age";
import { Button } from "@/components/ui/button";
import { plain, who } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import type { Message, TaskSummary } from "@/server/core/views";
import { TIMINGS, waitsOn } from "./timings";

type Props = { task: TaskSummary; messages: Message[]; onEdit: (message: Message) => void };

/** The messages that are stored and not yet in a request. */
export function Pending({ task, messages, onEdit }: Props) {
  const action = useAction();
  const question = task.questions.find(({ kind }) => kind === "question");
  if (messages.length === 0) return <ErrorNote error={action.error} className="mb-1.5" />;

  // Withdrawn first: once the question is answered, the message would be sent as well.
  const answerWith = (message: Message, questionId: string) =>
    action.mutate(async (actions) => {
      const withdrawn = await actions.withdrawMessage(task.id, message.id);
      if (withdrawn.error) return withdrawn;
      const answered = await actions.answerQuestion(questionId, { text: message.text });
      if (answered.error) await actions.sendMessage(task.id, { text: message.text, when: message.when });
      return answered;
    });

  return (
    <section aria-label="Pending messages" className="mx-2 rounded-t-lg border border-b-0 bg-side text-meta">
      <div className="flex h-7 items-center gap-1.5 px-3 text-muted max-md:hidden">
        <h2 className="font-medium text-secondary">Pending</h2>
        <span className="mr-auto">{messages.length}</span>↑ to edit your last message
      </div>
      <ErrorNote error={action.error} className="px-3 py-1" />
      <ul className="max-h-[22cqh] overflow-y-auto">
        {messages.map((message) => (
          <li
            key={message.id}
            className="flex flex-wrap items-center justify-end gap-x-1 border-t px-3 py-1.5 max-md:first:border-0"
          >
            <Clock className="mt-0.75 mr-1 self-start text-muted" />
            <div className="min-w-48 flex-1">
              <p className="line-clamp-2 text-ui wrap-anywhere">{plain(message.text.slice(0, 1000))}</p>
              <p className="text-muted">
                <span className="font-medium text-secondary">{TIMINGS[message.when].label}</span> ·{" "}
                {who(message.author)} · Queued, {waitsOn(task, message.when)}, <Age since={message.at} />
              </p>
            </div>
            {message.author.kind === "person" && (
              <Button look="quiet" size="small" aria-label="Edit" onClick={() => onEdit(message)}>
                <Pencil />
              </Button>
            )}
            <Button
              look="quiet"
              size="small"
              onClick={() => action.mutate((actions) => actions.withdrawMessage(task.id, message.id))}
            >
              Withdraw
            </Button>
            {question && message.author.kind === "person" && (
              <Button size="small" onClick={() => answerWith(message, question.id)}>
                Use as answer
              </Button>
            )}
            {task.questions.length === 0 && message.when !== "now" && (
              <Button
                size="small"
                title={TIMINGS.now.help}
                onClick={() => action.mutate((actions) => actions.editMessage(task.id, message.id, { when: "now" }))}
              >
                Send now
              </Button>
            )}
          </li>
        ))}
      </ul>
    </section>
  );
}
