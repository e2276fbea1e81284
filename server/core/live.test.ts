import * as fc from "fast-check";
import { expect, test } from "vitest";
import { applyPatch, patchFrom, type Draft } from "./live";

const draft = (text: string, more: Partial<Draft> = {}): Draft => ({
  step: 1,
  attempt: 1,
  text,
  reasoning: "",
  ...more,
});

test("a patch carries only what is new, and all of a draft for a late joiner or a new attempt", () => {
  const grown = draft("One two", { reasoning: "Hm" });
  expect(patchFrom(draft("One"), grown)).toMatchObject({
    text: { offset: 3, delta: " two" },
    reasoning: { offset: 0, delta: "Hm" },
  });
  for (const earlier of [null, draft("One", { attempt: 2 }), draft("One", { step: 2 })])
    expect(patchFrom(earlier, grown).text).toEqual({ offset: 0, delta: "One two" });
});

test("a patch that overlaps what is known is spliced in, and one from before changes nothing", () => {
  expect(applyPatch(draft("One tw"), patchFrom(draft("One"), draft("One two")))).toEqual(draft("One two"));
  expect(applyPatch(draft("One two"), patchFrom(draft("O"), draft("One")))).toEqual(draft("One two"));
});

test("text beyond a gap is left out, while reasoning in the same patch is kept", () => {
  const patch = patchFrom(draft("One two"), draft("One two three", { reasoning: "Hm" }));
  expect(applyPatch(draft("One"), patch)).toEqual(draft("One", { reasoning: "Hm" }));
});

test("a later step or attempt replaces a draft, and an earlier one does not", () => {
  const inOrder = [draft("The first try"), draft("Again", { attempt: 2 }), draft("On", { step: 2 })];
  for (const [index, earlier] of inOrder.entries()) {
    for (const later of inOrder.slice(index + 1)) {
      expect(applyPatch(earlier, patchFrom(null, later))).toEqual(later);
      expect(applyPatch(later, patchFrom(null, earlier))).toEqual(later);
    }
  }
});

test("with patches lost, repeated and reordered, a draft only grows towards the reply, and one whole patch completes it", async () => {
  const chunks = fc.array(fc.string({ unit: "binary", maxLength: 4 }), { minLength: 1, maxLength: 8 });
  await fc.assert(
    fc.property(chunks, fc.array(fc.nat(7)), (parts, arrivals) => {
      const after = (count: number) => draft(parts.slice(0, count).join(""));
      const whole = after(parts.length);
      let shown = draft("");
      for (const index of arrivals) {
        const next = applyPatch(shown, patchFrom(after(index), after(index + 1)));
        expect(next.text.startsWith(shown.text) && whole.text.startsWith(next.text)).toBe(true);
        shown = next;
      }
      expect(applyPatch(shown, patchFrom(null, whole))).toEqual(whole);
    }),
    { seed: 1 },
  );
});
