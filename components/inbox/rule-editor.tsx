import { useId, useState } from "react";
import { useCan } from "@/components/data/me";
import { Button } from "@/components/ui/button";
import { NETWORK } from "@/server/core/approvals";
import type { Answer, Proposal } from "@/server/core/questions";
import type { AnswerProps } from "./answers";

function hintFor({ tool, subject }: Proposal): string {
  if (tool === NETWORK) return "A host with no port is allowed on 80 and 443.";
  if (tool === "shell") return "A * stands for the rest of one command, never for a chained one.";
  return subject === undefined ? "It allows this tool with any input." : "A * stands for anything.";
}

/** The rules that "Always allow" proposes. A person can change them, and drop one by emptying it. */
export function RuleEditor({
  proposal,
  suggested,
  onAnswer,
}: AnswerProps & { proposal: Proposal; suggested: string[] }) {
  const [texts, setTexts] = useState(suggested);
  const isOwner = useCan("owner");
  const help = useId();
  const rules = texts.map((text) => text.trim()).filter(Boolean);
  const allowing = (ruleScope: Answer["ruleScope"]) => ({
    disabled: rules.length === 0,
    onClick: () => onAnswer({ decision: "allow", rules, ruleScope }),
  });
  return (
    <div className="flex flex-col gap-1.5 rounded-md border p-2">
      {texts.map((text, index) => (
        <textarea
          // oxlint-disable-next-line react/no-array-index-key -- The list keeps its order and its length
          key={index}
          aria-label={texts.length > 1 ? `Rule ${index + 1}` : "Rule"}
          aria-describedby={help}
          rows={1}
          spellCheck={false}
          autoCapitalize="off"
          value={text}
          onChange={({ target }) => setTexts(texts.with(index, target.value))}
          className="field field-sizing-content max-h-40 resize-none font-mono text-code"
        />
      ))}
      <p id={help} className="text-meta text-muted">
        {hintFor(proposal)}{" "}
        {isOwner
          ? "A rule for good holds in this workspace until you revoke it in Settings."
          : "Only an owner can keep a rule for good."}
      </p>
      <div className="flex gap-1.5 *:flex-1">
        <Button {...allowing("run")}>For this run</Button>
        {isOwner && <Button {...allowing("workspace")}>For good</Button>}
      </div>
    </div>
  );
}
