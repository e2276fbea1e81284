import { clsx } from "clsx";
import { House, Inbox, ListTree } from "lucide-react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import { useBoard } from "@/components/data/tasks";
import { tallyOf } from "./tally";

const TABS = [
  { href: "/", label: "Home", Icon: House },
  { href: "/inbox", label: "Needs you", Icon: Inbox },
  { href: "/runs", label: "Runs", Icon: ListTree },
];

/** A phone shows one pane at a time, and these switch between them. */
export function PhoneTabs({ className }: { className: string }) {
  const path = usePathname();
  const { needYou = 0, moreNeedYou } = useBoard(tallyOf) ?? {};
  return (
    <nav
      aria-label="Sections"
      className={clsx("grid shrink-0 auto-cols-fr grid-flow-col border-t bg-side md:hidden", className)}
    >
      {TABS.map(({ href, label, Icon }) => {
        const current = href === (path === "/new" ? "/" : path);
        return (
          <Link
            key={href}
            href={href}
            aria-current={current}
            className={clsx(
              "relative flex h-14 flex-col items-center justify-center gap-0.5 text-badge font-medium",
              current ? "text-accent" : "text-muted",
            )}
          >
            <Icon className="size-5!" />
            {label}
            {href === "/inbox" && needYou > 0 && (
              <span className="absolute top-1 left-1/2 ml-3 rounded-sm bg-amber-tint px-1.5 font-semibold text-amber">
                {needYou}
                {moreNeedYou && "+"}
              </span>
            )}
          </Link>
        );
      })}
    </nav>
  );
}
