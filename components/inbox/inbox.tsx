import { Fragment, memo, useEffect, useState } from "react";
import { Button } from "@/components/ui/button";
import { Key } from "@/components/ui/keys";
import { Notice, Skeleton } from "@/components/ui/notice";
import { Card } from "./card";
import { useItems } from "./use-items";
import { useNextCard } from "./use-next-card";

/** The list is frozen while the mouse is over it. A finger does not hover, so a touch freezes it for this long. */
const TOUCH_FREEZE_MS = 1500;

const CARDS_A_PAGE = 50;

export const Inbox = memo(function Inbox() {
  const [hovered, setHovered] = useState(false);
  const [typing, setTyping] = useState(false);
  const [most, setMost] = useState(CARDS_A_PAGE);
  const [touches, setTouches] = useState(0);
  useEffect(() => {
    const timer = touches > 0 ? setTimeout(() => setTouches(0), TOUCH_FREEZE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [touches]);

  const { items, typedIn, type, keep } = useItems(hovered || typing || touches > 0);
  const cards = useNextCard(items?.map(({ question }) => question.id) ?? []);
  const waiting = items?.filter(({ open, question }) => open && question.to === "people").length ?? 0;
  const apart = items?.filter(({ question }) => question.to === "parent") ?? [];

  return (
    <>
      <div className="flex h-11 shrink-0 items-center gap-2 border-b px-4">
        <h2 className="font-semibold">Needs you</h2>
        {waiting > 0 && (
          <span className="rounded-sm bg-amber-tint px-1.5 py-0.5 text-badge font-semibold text-amber">{waiting}</span>
        )}
        {waiting > 1 && <span className="ml-auto text-meta text-muted">Oldest first</span>}
      </div>
      {/* The list takes the focus when a card disappears. On the next card, a double key press would answer that too. */}
      <div
        tabIndex={-1}
        className="relative flex grow flex-col gap-2 overflow-y-auto p-3 outline-none"
        onPointerMove={(event) => setHovered(event.pointerType === "mouse")}
        onPointerLeave={() => setHovered(false)}
        onPointerDown={(event) => event.pointerType !== "mouse" && setTouches(touches + 1)}
      >
        {!items && <Skeleton label="Loading questions" />}
        {items?.slice(0, most).map((item) => (
          <Fragment key={item.question.id}>
            {item === apart[0] && (
              <h3 className="mt-2 px-1 text-meta font-medium text-secondary">
                Asked of a parent agent{" "}
                <span className="font-normal text-muted">{apart.filter(({ open }) => open).length}</span>
              </h3>
            )}
            <Card
              item={item}
              cards={cards}
              typed={typedIn(item)}
              onType={(text) => type(item, text)}
              onTyping={setTyping}
              onKeep={(stays) => keep(item, stays)}
            />
          </Fragment>
        ))}
        {items && items.length > most && (
          <Button look="quiet" className="shrink-0" onClick={() => setMost(most + CARDS_A_PAGE)}>
            Show more of the other {(items.length - most).toLocaleString("en-US")}
          </Button>
        )}
        {items?.length === 0 && (
          <Notice title="Nothing needs you">Questions and approvals from every run arrive here.</Notice>
        )}
      </div>
      <p className="flex shrink-0 items-center gap-1.5 px-4 py-2.5 text-meta text-muted *:not-first:ml-2 max-md:hidden">
        <Key>N</Key> Next item <Key>O</Key> Open its task <Key>?</Key> All keys
      </p>
    </>
  );
});
