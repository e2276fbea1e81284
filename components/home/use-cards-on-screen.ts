import { useEffect, useState, type RefCallback } from "react";
import type { Live } from "@/components/data/live";
import { useData } from "@/components/data/provider";
import { usePageIsVisible } from "@/components/data/visibility";
import { MOST_GLANCES } from "@/server/core/frames";

function trackCards(live: Live) {
  const onScreen = new Set<Element>();
  let isActive = false;
  function tell(): void {
    const ids = [...onScreen].flatMap((card) => card.getAttribute("data-task") ?? []);
    live.followCards(isActive ? ids.slice(0, MOST_GLANCES) : []);
  }
  const observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting && target.isConnected) onScreen.add(target);
      else onScreen.delete(target);
    }
    tell();
  });
  const watch: RefCallback<HTMLElement> = (card) => {
    if (!card) return undefined;
    observer.observe(card);
    return () => {
      observer.unobserve(card);
      if (onScreen.delete(card)) tell();
    };
  };
  function setActive(now: boolean): void {
    isActive = now;
    tell();
  }
  return { watch, setActive };
}

/** Gives the ref for each card, whose `data-task` is its task's id. The server feeds only the cards that can be seen. */
export function useCardsOnScreen(): RefCallback<HTMLElement> {
  const { live } = useData();
  const [cards] = useState(() => trackCards(live));
  const isVisible = usePageIsVisible();
  useEffect(() => {
    cards.setActive(isVisible);
    return () => cards.setActive(false);
  }, [cards, isVisible]);
  return cards.watch;
}
