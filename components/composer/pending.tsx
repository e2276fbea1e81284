import { Clock } from "lucide-react";
import { useAction } from "@/components/data/commands";
import { useMe, useWho } from "@/components/data/me";
import { Age } from "@/components/ui/age";
import { Button } from "@/components/ui/button";
import { plain } from "@/components/ui/format";
import { Menu, MENU_ITEM } from "@/components/ui/menu";
import { ErrorNote } from "@/components/ui/notice";
import { refuse } from "@/server/core/refusal";
import { isBy } from "@/server/core/team";
import type { Message, TaskSummary } from "@/server/core/views";
import { TIMINGS, waitsOn } from "./timings";

type Props = {
  task: TaskSummary;
  messages: Message[];
  onEdit?: (message: Message) => void;
  /** Puts a message's text back in the composer. */
  onReturn: (text: string) => void;
};

/** The messages that are stored and not yet in a request. */
export function Pending({ task, messages, onEdit, onReturn }: Props) {
  const [action, me, who] = [useAction(), useMe(), useWho()];
  const question = task.questions.find(({ kind }) => kind === "question");
  if (messages.length === 0) return <ErrorNote error={action.error} className="mb-1.5" />;

  // Withdrawn first: once the question is answered, the message would be sent as well.
  const answerWith = (message: Message, questionId: string) =>
    action.mutate(async (actions) => {
      const withdrawn = await actions.withdrawMessage(task.id, message.id);
      if (withdrawn.error) return withdrawn;
      const answered = await actions
        .answerQuestion(questionId, { text: message.text })
        .catch(() => refuse("unavailable", "Tiller cannot be reached. Your text is back in the box."));
      if (answered.error) onReturn(message.text);
      return answered;
    });

  function choicesFor(message: Message): { name: string; look: "quiet" | "plain"; act: () => void }[] {
    if (message.status !== "queued" || me.role === "viewer") return [];
    const own = isBy(message.author, me.id);
    const sendNow = () => action.mutate((actions) => actions.editMessage(task.id, message.id, { when: "now" }));
    return [
      ...(own && onEdit ? [{ name: "Edit", look: "quiet" as const, act: () => onEdit(message) }] : []),
      {
        name: "Withdraw",
        look: "quiet",
        act: () => action.mutate((actions) => actions.withdrawMessage(task.id, message.id)),
      },
      ...(own && question
        ? [{ name: "Use as answer", look: "plain" as const, act: () => answerWith(message, question.id) }]
        : []),
      ...(task.can.interrupt && task.questions.length === 0 && message.when !== "now"
        ? [{ name: "Send now", look: "plain" as const, act: sendNow }]
        : []),
    ];
  }

  return (
    <section aria-label="Pending messages" className="mx-2 rounded-t-lg border border-b-0 bg-side text-meta">
      <div className="flex h-7 items-center gap-1.5 px-3 text-muted @max-xl:hidden">
        <h2 className="font-medium text-secondary">Pending</h2>
        <span className="mr-auto">{messages.length}</span>
        {me.role !== "viewer" && messages.some(({ author }) => isBy(author, me.id)) && "↑ to edit your last message"}
      </div>
      <ErrorNote error={action.error} className="px-3 py-1" />
      <ul className="max-h-[22cqh] overflow-y-auto">
        {messages.map((message) => (
          <li key={message.id} className="flex items-center gap-2 border-t py-1.5 pr-2 pl-3 @max-xl:first:border-0">
            <Clock className="mt-0.75 self-start text-muted" />
            <div className="min-w-0 flex-1">
              <p className="line-clamp-2 text-ui wrap-anywhere @max-xl:line-clamp-1">
                {plain(message.text.slice(0, 1000))}
              </p>
              <p className="text-muted">
                <span className="@max-xl:hidden">
                  {(task.can.steer === "step" || message.when === "after_turn") && (
                    <>
                      <span className="font-medium text-secondary">{TIMINGS[message.when].label}</span> ·{" "}
                    </>
                  )}
                </span>
                <span className={isBy(message.author, me.id) ? "@max-xl:hidden" : undefined}>
                  {who(message.author)} ·{" "}
                </span>
                {message.status === "queued" ? "Queued" : "Handed over"}, {waitsOn(task, message.when)},{" "}
                <Age since={message.at} />
              </p>
            </div>
            <div className="flex gap-1 @max-xl:hidden">
              {choicesFor(message).map(({ name, look, act }) => (
                <Button key={name} look={look} size="small" onClick={act}>
                  {name}
                </Button>
              ))}
            </div>
            <div className="@xl:hidden" hidden={choicesFor(message).length === 0}>
              <Menu label="Change this message">
                {choicesFor(message).map(({ name, act }) => (
                  <button key={name} type="button" className={MENU_ITEM} onClick={act}>
                    {name}
                  </button>
                ))}
              </Menu>
            </div>
          </li>
        ))}
      </ul>
    </section>
  );
}
