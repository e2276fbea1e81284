import type { LucideIcon } from "lucide-react";
import { useId, type ReactNode } from "react";

type Props = {
  label: string;
  Icon: LucideIcon;
  /** The present choice in a word or two. Its option may say more. */
  shown: string;
  /** What the present choice means. While the picker has the focus, it shows under the nearest positioned element. */
  help: string;
  value: string;
  onChange: (value: string) => void;
  children: ReactNode;
};

/** An icon and a few words, under a transparent native `select` that takes the clicks and the keys. */
export function Picker({ label, Icon, shown, help, value, onChange, children }: Props) {
  const helpId = useId();
  return (
    <div className="group/picker min-w-14">
      <div className="relative flex h-control items-center gap-1.5 rounded-md px-2.5 text-meta font-medium text-secondary -outline-offset-1 outline-accent hover:bg-chip hover:text-primary has-focus-visible:outline-2 @max-xl:px-1.5">
        <Icon />
        <span aria-hidden className="truncate">
          {shown}
        </span>
        <select
          aria-label={label}
          aria-describedby={helpId}
          title={`${label}: ${shown}\n${help}`}
          value={value}
          onChange={({ target }) => onChange(target.value)}
          className="absolute inset-0 size-full cursor-pointer appearance-none bg-card text-ui font-normal text-primary opacity-0 max-md:text-body"
        >
          {children}
        </select>
      </div>
      <p
        id={helpId}
        className="pointer-events-none absolute top-full left-0 z-10 mt-1 hidden max-w-full rounded-md border border-edge bg-card px-2.5 py-1.5 text-meta wrap-anywhere text-secondary shadow-lg not-empty:group-focus-within/picker:block"
      >
        {help}
      </p>
    </div>
  );
}
