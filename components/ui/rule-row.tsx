import type { ReactNode } from "react";
import { withInvisiblesShown } from "./format";

type Props = { effect: string; rule: string; source?: string; children?: ReactNode };

/** A permission rule in a list. `children` are what can be done to it. */
export function RuleRow({ effect, rule, source, children }: Props) {
  return (
    <div className="flex items-center gap-3 px-3 py-2">
      <span className="w-10 shrink-0 text-meta font-medium text-secondary">{effect}</span>
      <div className="min-w-0 grow wrap-anywhere">
        <code className="text-code">{withInvisiblesShown(rule)}</code>
        {source && <p className="text-meta text-muted">{source}</p>}
      </div>
      {children}
    </div>
  );
}
