import { useLayoutEffect, useRef, useState } from "react";

const NEAR_BOTTOM_PX = 32;

/** Keeps a scroller at its end as its content grows, for as long as the reader leaves it there. */
export function useFollow() {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);

  useLayoutEffect(() => {
    const [outer, inner] = [scroller.current, content.current];
    if (!outer || !inner) return undefined;
    let follows = true;
    let lastTop = 0;
    const onScroll = () => {
      const atEnd = outer.scrollHeight - outer.scrollTop - outer.clientHeight < NEAR_BOTTOM_PX;
      // Growth can move the end away before this event arrives. Only a move upwards is the reader's.
      if (atEnd || outer.scrollTop < lastTop) setFollowing((follows = atEnd));
      lastTop = outer.scrollTop;
    };
    const observer = new ResizeObserver(() => {
      onScroll();
      if (follows) outer.scrollTop = outer.scrollHeight;
      lastTop = outer.scrollTop;
    });
    observer.observe(inner);
    observer.observe(outer);
    outer.addEventListener("scroll", onScroll);
    return () => {
      observer.disconnect();
      outer.removeEventListener("scroll", onScroll);
    };
  }, []);

  const jumpToEnd = () => scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  return { scroller, content, following, jumpToEnd };
}
