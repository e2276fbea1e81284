// ACP does not say what an agent asks about in each of its modes, so Tiller goes by the ids that it knows.

const NEVER_ASKS = 3;

/** How much an agent does without asking: nothing, edits, whatever it judges safe, or everything. */
const FREEDOM = new Map([
  ["plan", 0],
  ["read-only", 0],
  ["ask", 0],
  ["acceptEdits", 1],
  ["autoEdit", 1],
  ["workspace-write", 1],
  ["auto", 2],
  ["agent", 2],
  ["bypassPermissions", NEVER_ASKS],
  ["agent-full-access", NEVER_ASKS],
  ["full-access", NEVER_ASKS],
  ["yolo", NEVER_ASKS],
]);

/** Compares one agent's modes. `askingMode` is one in which it is known to ask. */
export class Modes {
  constructor(private readonly askingMode: string | undefined) {}

  /** Whether the agent is known to ask less in one mode than in another. */
  asksLess(mode: string, than: string): boolean {
    return (this.freedomOf(mode) ?? 0) > (this.freedomOf(than) ?? 0);
  }

  /** Like `asksLess`, but a mode that is not known is taken never to ask. */
  mayAskLess(mode: string, than: string): boolean {
    return mode !== than && (this.freedomOf(mode) ?? NEVER_ASKS) > (this.freedomOf(than) ?? 0);
  }

  private freedomOf(mode: string): number | undefined {
    return mode === this.askingMode ? 0 : FREEDOM.get(mode);
  }
}
