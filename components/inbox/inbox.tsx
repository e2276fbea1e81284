import { Fragment, memo, useState } from "react";
import { useCan } from "@/components/data/me";
import { useBoard } from "@/components/data/tasks";
import { Button } from "@/components/ui/button";
import { Key } from "@/components/ui/keys";
import { Notice, Skeleton } from "@/components/ui/notice";
import { usePointedAt } from "@/components/ui/use-pointed-at";
import { AllFailures } from "./all-failures";
import { Card } from "./card";
import { FailureCard } from "./failure-card";
import { idOf, isForParent, useItems } from "./use-items";
import { useNextCard } from "./use-next-card";

const CARDS_A_PAGE = 50;

export const Inbox = memo(function Inbox() {
  const [typing, setTyping] = useState(false);
  const [most, setMost] = useState(CARDS_A_PAGE);
  const { isPointedAt, handlers } = usePointedAt();
  const operates = useCan("operator");
  const hasMore = useBoard(({ overflows }) => overflows.includes("failed"));

  const { items, typedIn, type, keep } = useItems(isPointedAt || typing);
  const cards = useNextCard(items?.map(idOf) ?? []);
  const forPeople = items?.filter((item) => item.open && !isForParent(item)) ?? [];
  const waiting = forPeople.length;
  const isMixed = new Set(forPeople.map((item) => "question" in item)).size > 1;
  const apart = items?.filter(isForParent) ?? [];

  return (
    <>
      <div className="flex h-11 shrink-0 items-center gap-2 border-b px-4">
        <h2 className="font-semibold">Needs you</h2>
        {waiting > 0 && (
          <span className="rounded-sm bg-amber-tint px-1.5 py-0.5 text-badge font-semibold text-amber">
            {waiting}
            {hasMore && "+"}
          </span>
        )}
        {waiting > 1 && (
          <span className="ml-auto text-meta text-muted">{isMixed ? "Failures last" : "Oldest first"}</span>
        )}
      </div>
      {/* The list takes the focus when a card disappears. On the next card, a double key press would answer that too. */}
      <div tabIndex={-1} className="relative flex grow flex-col gap-2 overflow-y-auto p-3 outline-none" {...handlers}>
        {!items && <Skeleton label="Loading questions" />}
        {items?.slice(0, most).map((item) => (
          <Fragment key={idOf(item)}>
            {item === apart[0] && (
              <h3 className="mt-2 px-1 text-meta font-medium text-secondary">
                Asked of a parent agent{" "}
                <span className="font-normal text-muted">{apart.filter(({ open }) => open).length}</span>
              </h3>
            )}
            {"question" in item ? (
              <Card
                item={item}
                cards={cards}
                typed={typedIn(item)}
                onType={(text) => type(item, text)}
                onTyping={setTyping}
                onKeep={(stays) => keep(item, stays)}
              />
            ) : (
              <FailureCard item={item} cards={cards} />
            )}
          </Fragment>
        ))}
        {items && items.length > most && (
          <Button look="quiet" className="shrink-0" onClick={() => setMost(most + CARDS_A_PAGE)}>
            Show more of the other {(items.length - most).toLocaleString("en-US")}
          </Button>
        )}
        {items?.length === 0 && (
          <Notice title="Nothing needs you">Questions, approvals and failures from every run arrive here.</Notice>
        )}
      </div>
      {operates && <AllFailures />}
      <p className="flex shrink-0 items-center gap-1.5 px-4 py-2.5 text-meta text-muted *:not-first:ml-2 max-md:hidden">
        <Key>N</Key> Next item <Key>O</Key> Open its task <Key>?</Key> All keys
      </p>
    </>
  );
});
