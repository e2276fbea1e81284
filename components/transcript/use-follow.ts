import { useLayoutEffect, useRef, useState } from "react";

const NEAR_BOTTOM_PX = 32;

/** If later steps are not loaded, the bottom of the content is not the end of the transcript. */
const isAtEnd = (outer: HTMLElement, inner: HTMLElement): boolean =>
  outer.scrollHeight - outer.scrollTop - outer.clientHeight < NEAR_BOTTOM_PX && !inner.dataset.detached;

/** Keeps a scroller at its end as its content grows, for as long as the reader leaves it there. */
export function useFollow() {
  const scroller = useRef<HTMLElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const place = useRef({ follows: true, top: 0, height: 0 });
  const [following, setFollowing] = useState(true);

  // This effect runs again when a hidden transcript is shown, and restores the scroll position.
  useLayoutEffect(() => {
    const outer = scroller.current;
    const inner = content.current;
    const at = place.current;
    if (!outer || !inner) return undefined;
    if (!at.follows) outer.scrollTop = at.top;
    const onScroll = () => {
      if (outer.clientHeight === 0) return;
      const atEnd = isAtEnd(outer, inner);
      // Only the reader's own scroll stops the following. New content can move the end away before this event
      // arrives, and dropping old steps shortens the content, which also scrolls it up.
      const readerWentUp = outer.scrollTop < at.top && outer.scrollHeight >= at.height;
      if (atEnd || readerWentUp) setFollowing((at.follows = atEnd));
      at.top = outer.scrollTop;
      at.height = outer.scrollHeight;
    };
    const observer = new ResizeObserver(() => {
      onScroll();
      if (!at.follows) return;
      outer.scrollTop = outer.scrollHeight;
      at.top = outer.scrollTop;
    });
    observer.observe(inner);
    observer.observe(outer);
    outer.addEventListener("scroll", onScroll);
    return () => {
      observer.disconnect();
      outer.removeEventListener("scroll", onScroll);
    };
  }, []);

  function follow(follows: boolean): void {
    setFollowing((place.current.follows = follows));
    if (follows) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }

  /** For after a jump. One that had no need to scroll causes no event. */
  function followIfAtEnd(): void {
    if (scroller.current && content.current && isAtEnd(scroller.current, content.current)) follow(true);
  }

  /** Makes a change to the content above, and leaves what is on screen where it is. */
  function keepingPlace(change: () => void): void {
    const anchor = content.current?.querySelector("[data-step]");
    const before = anchor?.getBoundingClientRect().top ?? 0;
    change();
    scroller.current?.scrollBy({ top: (anchor?.getBoundingClientRect().top ?? 0) - before });
  }

  /** Unlike `following`, it does not wait for a render. */
  const isFollowing = () => place.current.follows;

  return { scroller, content, following, isFollowing, follow, followIfAtEnd, keepingPlace };
}
