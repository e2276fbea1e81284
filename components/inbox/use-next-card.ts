import { useRouter } from "next/navigation";
import { useCommand } from "@/components/commands/use-command";
import { useElements, type Elements } from "@/components/ui/use-elements";
import { NEXT_ITEM } from "./commands";

function focusOnceVisible(card: HTMLElement): void {
  const observer = new ResizeObserver(() => {
    if (!card.checkVisibility()) return;
    card.focus();
    observer.disconnect();
  });
  observer.observe(card);
}

/** The command that moves the focus round the cards of these questions. The cards put their elements in the result. */
export function useNextCard(questionIds: string[]): Elements {
  const router = useRouter();
  const elements = useElements();
  useCommand(NEXT_ITEM, () => {
    const cards = questionIds.flatMap((id) => elements.get(id) ?? []);
    const focused = cards.findIndex((card) => card.contains(document.activeElement));
    const next = cards[(focused + 1) % cards.length];
    if (!next) return;
    if (next.checkVisibility()) return next.focus();
    // On a narrow screen the inbox shows only at its own address.
    router.push("/inbox");
    focusOnceVisible(next);
  });
  return elements;
}
