/** One unit of a conversation, whatever the wire format. `signature` stands for the proof of a model's own reasoning. */
export type Item =
  | { kind: "user" | "assistant"; text: string }
  | { kind: "reasoning"; text: string; signature?: string }
  | { kind: "call"; id: string; name: string; input: unknown; signature?: string }
  | { kind: "result"; id: string; text: string };

export type Received = { system: string; tools: string[]; items: Item[] };

export type Call = { id: string; name: string; json: string };

export type Answer = {
  reasoning: string | undefined;
  signature: string;
  chunks: string[];
  calls: Call[];
  inputTokens: number;
  outputTokens: number;
  truncated: boolean;
  finish?: string;
  commentary?: string;
  usage?: object;
};

export type Format = {
  path: RegExp;
  /** Throws what the real provider would refuse. */
  read(body: never): Received;
  /** The events up to the reply's first text, and those after it. */
  write(answer: Answer): { opening: object[]; rest: object[] };
  /** The reply to a request that is not streamed. */
  whole?(text: string, calls: Call[]): object;
};

export function ensure(condition: unknown, fault: string): asserts condition {
  if (!condition) throw new Error(fault);
}

/** Anthropic and OpenAI refuse the whole request for one such tool. */
export function checkSchemaTop(schema: object = {}): void {
  ensure(
    !["anyOf", "oneOf", "allOf"].some((key) => key in schema),
    "a tool's schema with anyOf, oneOf or allOf at its top",
  );
}

export type Content = string | { text?: string }[];

export const joined = (content: Content): string =>
  typeof content === "string" ? content : content.map(({ text }) => text ?? "").join("");

export const halves = (text: string): string[] => [text.slice(0, text.length / 2), text.slice(text.length / 2)];

/** Checks what every provider requires of a history. */
export function checkOrder(items: Item[]): void {
  let open: string[] = [];
  let answering = false;
  for (const item of items) {
    if (item.kind === "result") {
      ensure(open.shift() === item.id, "a result out of order, or without its call");
      answering = open.length > 0;
    } else {
      ensure(
        !answering && (item.kind !== "user" || open.length === 0),
        `${item.kind} content between a call and its result`,
      );
      if (item.kind === "call") open = [...open, item.id];
      else if (item.kind !== "reasoning") ensure(item.text.trim(), `blank ${item.kind} text`);
    }
    ensure(!("text" in item) || item.text.isWellFormed(), "a lone surrogate");
  }
  ensure(open.length === 0, "a call without its result");
  ensure(["user", "result"].includes(items.at(-1)?.kind ?? ""), "a history that ends with the model's own words");
}
