import { clsx } from "clsx";
import { useWho } from "@/components/data/me";
import { plain } from "@/components/ui/format";
import type { Said } from "@/server/core/rewinds";
import { headline } from "@/server/core/text";
import { Panel } from "./panel";

/** A message or an answer, and who gave it. */
export function SaidText({ said, isDropped }: { said: Said; isDropped: boolean }) {
  const who = useWho();
  const { author, question, text, standing } = said;
  return (
    <span title={plain(text.slice(0, 2000))} className="line-clamp-3 min-w-0 wrap-anywhere">
      <span className="text-muted">
        {who(author)}
        {question !== null && `, answering “${plain(headline(question, 60))}”`}
        {standing && ", standing"}:
      </span>{" "}
      <span className={clsx(isDropped ? "text-muted line-through" : "text-primary")}>{plain(text.slice(0, 600))}</span>
    </span>
  );
}

type Props = { title: string; said: Said[]; dropped: string[]; onChange: (dropped: string[]) => void };

/** What was said after a step. Each is kept unless its box is cleared. */
export function SaidChoices({ title, said, dropped, onChange }: Props) {
  if (said.length === 0) return null;
  return (
    <Panel title={title}>
      {said.map((each) => {
        const isDropped = dropped.includes(each.id);
        return (
          <label key={each.id} className="flex gap-2 py-1 max-md:py-2">
            <input
              type="checkbox"
              checked={!isDropped}
              onChange={() => onChange(isDropped ? dropped.filter((id) => id !== each.id) : [...dropped, each.id])}
              className="mt-px size-3.5 shrink-0 accent-accent-solid"
            />
            <SaidText said={each} isDropped={isDropped} />
          </label>
        );
      })}
    </Panel>
  );
}

/** The server refuses an id that is not on its list, such as one that was dropped while another step was picked. */
export const idsAmong = (said: Said[], ids: string[]): string[] =>
  ids.filter((id) => said.some((each) => each.id === id));
