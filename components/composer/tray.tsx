import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "@/components/ui/button";
import { plain } from "@/components/ui/format";
import { Menu, MENU_ITEM } from "@/components/ui/menu";
import { ErrorNote } from "@/components/ui/notice";

/** The strip that sits on top of the composer, and lists the messages that the model has not read yet. */
export function Tray({ children }: { children: ReactNode }) {
  return <div className="mx-2 divide-y rounded-t-lg border border-b-0 bg-side text-meta empty:hidden">{children}</div>;
}

export type Choice = { name: string; look: "quiet" | "plain"; act: () => void };

type RowProps = {
  Icon: LucideIcon;
  text: string;
  /** What the message has besides its text. */
  extras?: ReactNode;
  /** What can be done with the row. They are shown as buttons, or as a menu in a narrow pane. */
  choices: Choice[];
  busy?: boolean;
  error?: Error | null;
  /** The status line under the text. */
  children: ReactNode;
};

export function TrayRow({ Icon, text, extras, choices, busy = false, error, children }: RowProps) {
  return (
    <li aria-busy={busy} className="flex items-center gap-2 py-1.5 pr-2 pl-3">
      <Icon className="mt-0.75 self-start text-muted" />
      <div className="min-w-0 flex-1">
        <p className="line-clamp-2 text-ui wrap-anywhere @max-xl:line-clamp-1">{plain(text.slice(0, 1000))}</p>
        {extras}
        <p className="text-muted">{children}</p>
        <ErrorNote error={error} />
      </div>
      <div className="flex gap-1 @max-xl:hidden">
        {choices.map(({ name, look, act }) => (
          <Button key={name} look={look} size="small" busy={busy} onClick={act}>
            {name}
          </Button>
        ))}
      </div>
      <div className="@xl:hidden" hidden={choices.length === 0}>
        <Menu label="Change this message">
          {choices.map(({ name, act }) => (
            <button key={name} type="button" disabled={busy} className={MENU_ITEM} onClick={act}>
              {name}
            </button>
          ))}
        </Menu>
      </div>
    </li>
  );
}
