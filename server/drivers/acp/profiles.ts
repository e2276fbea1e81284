import type { Abilities } from "@/server/core/vocabulary";
import type { InitializeReply } from "./wire";

/**
 * How a message gets to an agent that is in the middle of a turn.
 * - `insert`: a version 2 prompt, which is answered once it is in the history.
 * - `second prompt`: a version 1 prompt beside the one that runs.
 * - `steering`: the `_session/steering` extension.
 * - `approval`: cancel at its next permission request, and prompt again.
 * - `turn`: wait, and make it the next prompt.
 */
export type SteeringMethod = "insert" | "second prompt" | "steering" | "approval" | "turn";

type Profile = {
  /** Matches the name that the agent gives for itself. */
  name: RegExp;
  /** How it is steered, by the version of the protocol that it speaks. */
  v1?: SteeringMethod;
  v2?: SteeringMethod;
  /** A cancelled turn keeps its history, and leaves no command running. */
  interrupts?: true;
  /** The mode in which it asks before it edits, where it does not start in one. */
  askingMode?: string;
  /** The mode in which it asks, where it starts in that unless its own settings say otherwise. */
  startsAskingIn?: string;
  /** Denying one of its calls also ends its turn. */
  denialEndsTurn?: true;
};

// An agent is listed only for what it has been seen to do. A second prompt kills Gemini's running tool, and a cancel
// just after a tool's result erases its turn, so neither is tried on an agent that is not known.
const PROFILES: Profile[] = [
  { name: /claude-(agent|code)-acp$/, v2: "insert", interrupts: true, askingMode: "default" },
  { name: /codex-acp$/, v2: "insert", askingMode: "read-only", denialEndsTurn: true },
  { name: /^opencode$/i, v1: "second prompt", interrupts: true, startsAskingIn: "build" },
  { name: /^gemini-cli$/, v1: "approval", startsAskingIn: "default" },
];

export type AgentQuirks = Pick<Profile, "askingMode" | "startsAskingIn" | "denialEndsTurn">;

export function profileOf({ name, v2, steering, loads, resumes, takesImages }: InitializeReply): {
  steeringMethod: SteeringMethod;
  can: Abilities;
  quirks: AgentQuirks;
} {
  const profile = PROFILES.find((known) => known.name.test(name));
  const steeringMethod = profile?.[v2 ? "v2" : "v1"] ?? (steering ? "steering" : "turn");
  return {
    steeringMethod,
    quirks: profile ?? {},
    can: {
      steer: steeringMethod === "approval" || steeringMethod === "turn" ? steeringMethod : "step",
      confirm: steeringMethod !== "second prompt" && steeringMethod !== "steering",
      interrupt: profile?.interrupts ?? false,
      pause: false,
      resume: loads || resumes,
      attachments: true,
      images: takesImages,
    },
  };
}
