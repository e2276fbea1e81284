import { newRequestId } from "@/components/data/http";
import { useStored } from "@/components/data/stored";

type Typed = {
  text: string;
  /** A send that has not been acknowledged. Sending the same text again repeats its id, so that it arrives once. */
  attempt?: { id: string; text: string };
};

/** Text on its way to the server. It leaves the box only once it is stored there, and outlasts a reload until then. */
export function useOutbox(name: string) {
  const [typed, setTyped] = useStored<Typed>(name, { text: "" });
  return {
    text: typed.text,
    setText: (text: string) => setTyped((now) => ({ ...now, text })),
    /** Gives the id to send the present text under. */
    begin: (): string => {
      const attempt = typed.attempt?.text === typed.text ? typed.attempt : { id: newRequestId(), text: typed.text };
      setTyped((now) => ({ ...now, attempt }));
      return attempt.id;
    },
    /** The server has answered: it took this text, or with null, refused it. What was typed meanwhile stays. */
    settle: (taken: string | null, before = "") =>
      setTyped(({ text }) => ({
        text: taken === null ? text : before + (text.startsWith(taken) ? text.slice(taken.length) : text),
      })),
  };
}
