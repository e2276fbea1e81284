import { useEffect, useState } from "react";
import { flushSync } from "react-dom";

/**
 * Whether the diff is still on its way to showing its first file. To lay out thousands of files takes longer than to
 * draw one, so the rest wait. `finishOpening` lays them out at once.
 */
export function useOpening(startsAtTop: boolean, hasLoadedFile: boolean) {
  const [isOpening, setIsOpening] = useState(startsAtTop);
  useEffect(() => {
    // A timer that is set in a frame fires after that frame has been painted.
    if (hasLoadedFile) requestAnimationFrame(() => setTimeout(() => setIsOpening(false)));
  }, [hasLoadedFile]);
  return { isOpening, finishOpening: () => flushSync(() => setIsOpening(false)) };
}
