import { useEffect, useEffectEvent, useState } from "react";

/** Runs an action at once or, while `isBusy`, as soon as that ends. It then sees the values of that later render. */
export function useWhenReady(isBusy: boolean, action: () => void) {
  const [isWaiting, setWaiting] = useState(false);
  const runNow = useEffectEvent(() => {
    setWaiting(false);
    action();
  });
  useEffect(() => {
    // oxlint-disable-next-line react/set-state-in-effect -- it happens once for each wait
    if (isWaiting && !isBusy) runNow();
  }, [isWaiting, isBusy]);
  return { run: () => (isBusy ? setWaiting(true) : action()), isWaiting };
}
