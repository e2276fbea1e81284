import { lazy, Suspense } from "react";

const LONGEST = 20_000;
/** Highlighting is limited, because several grammars take time quadratic in the length of a line. */
const LONGEST_LINE = 1000;

const Coloured = lazy(() => import("./coloured"));

/** Highlights code, given its language's name or a file extension. The code is plain until the grammars have loaded. */
export function Highlighted({ language, text }: { language: string; text: string }) {
  if (text.length > LONGEST || text.split("\n").some((line) => line.length > LONGEST_LINE)) return text;
  return (
    <Suspense fallback={text}>
      <Coloured language={language} text={text} />
    </Suspense>
  );
}
