import { lazy, Suspense } from "react";

const LONGEST = 20_000;
/** Several grammars take quadratic time on one line. */
const LONGEST_LINE = 1000;

const Coloured = lazy(() => import("./coloured"));

/** Code in a named language, or a file ending. It is plain until the grammars have loaded. */
export function Highlighted({ language, text }: { language: string; text: string }) {
  if (text.length > LONGEST || text.split("\n").some((line) => line.length > LONGEST_LINE)) return text;
  return (
    <Suspense fallback={text}>
      <Coloured language={language} text={text} />
    </Suspense>
  );
}
