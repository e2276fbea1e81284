import type { Abilities } from "@/server/core/vocabulary";
import type { Greeting } from "./wire";

/**
 * How a message gets to an agent that is in the middle of a turn.
 * - `insert`: a version 2 prompt, which is answered once it is in the history.
 * - `second prompt`: a version 1 prompt beside the one that runs.
 * - `steering`: the `_session/steering` extension.
 * - `approval`: cancel at its next permission request, and prompt again.
 * - `turn`: wait, and make it the next prompt.
 */
export type Route = "insert" | "second prompt" | "steering" | "approval" | "turn";

type Profile = {
  /** Matches the name that the agent gives for itself. */
  name: RegExp;
  /** Its route, by the version of the protocol that it speaks. */
  v1?: Route;
  v2?: Route;
  /** A cancelled turn keeps its history, and leaves no command running. */
  interrupts?: true;
  /** The mode in which it asks before it edits, where it does not start in one. */
  askingMode?: string;
  /** Its only way to turn a call down also ends its turn. */
  denialEndsTurn?: true;
};

// An agent is listed only for what it has been seen to do. A second prompt kills Gemini's running tool, and a cancel
// just after a tool's result erases its turn, so neither is tried on an agent that is not known.
const PROFILES: Profile[] = [
  { name: /claude-(agent|code)-acp$/, v2: "insert", interrupts: true, askingMode: "default" },
  { name: /codex-acp$/, v2: "insert", askingMode: "read-only", denialEndsTurn: true },
  { name: /^opencode$/i, v1: "second prompt", interrupts: true },
  { name: /^gemini-cli$/, v1: "approval" },
];

export type Habits = Pick<Profile, "askingMode" | "denialEndsTurn">;

export function profileOf({ name, v2, steering, loads, resumes }: Greeting): {
  route: Route;
  can: Abilities;
  habits: Habits;
} {
  const profile = PROFILES.find((known) => known.name.test(name));
  const route = profile?.[v2 ? "v2" : "v1"] ?? (steering ? "steering" : "turn");
  return {
    route,
    habits: profile ?? {},
    can: {
      steer: route === "approval" || route === "turn" ? route : "step",
      confirm: route !== "second prompt" && route !== "steering",
      interrupt: profile?.interrupts ?? false,
      pause: false,
      resume: loads || resumes,
    },
  };
}
