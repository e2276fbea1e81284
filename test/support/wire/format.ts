/** One unit of a conversation, whatever the wire format. `signature` stands for the proof of a model's own reasoning. */
export type Item =
  | { kind: "user" | "assistant"; text: string }
  | { kind: "reasoning"; text: string; signature?: string }
  | { kind: "call"; id: string; name: string; input: unknown; signature?: string }
  | { kind: "result"; id: string; text: string; images?: Image[] }
  | Image;

export type Image = { kind: "image"; mediaType: string; base64: string };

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

/** A text, or an image as one of the formats has it. */
export type ContentPart = {
  text?: string;
  image_url?: string | { url: string };
  source?: { media_type: string; data: string };
  inlineData?: { mimeType: string; data: string };
};

export type Content = string | ContentPart[];

/** It refuses an image that any of the providers would. */
export function imagesIn(content: Content = ""): Image[] {
  return (typeof content === "string" ? [] : content).flatMap(({ image_url, source, inlineData }) => {
    const url = typeof image_url === "string" ? image_url : image_url?.url;
    const [, type, data] = /^data:([\w/]+);base64,(.*)$/.exec(url ?? "") ?? [];
    const mediaType = source?.media_type ?? inlineData?.mimeType ?? type;
    const base64 = source?.data ?? inlineData?.data ?? data;
    if (base64 === undefined) return [];
    ensure(mediaType === "image/png" || mediaType === "image/jpeg", `an image of the type ${mediaType}`);
    ensure(base64.length <= 4_000_000, "an image of over 4 MB");
    return { kind: "image", mediaType, base64 };
  });
}

export function resultOf(id: string, content: Content = ""): Item {
  const images = imagesIn(content);
  return { kind: "result", id, text: joined(content), ...(images.length > 0 && { images }) };
}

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
        !answering && ((item.kind !== "user" && item.kind !== "image") || open.length === 0),
        `${item.kind} content between a call and its result`,
      );
      if (item.kind === "call") open = [...open, item.id];
      else if (item.kind !== "reasoning" && item.kind !== "image") ensure(item.text.trim(), `blank ${item.kind} text`);
    }
    ensure(!("text" in item) || item.text.isWellFormed(), "a lone surrogate");
  }
  ensure(open.length === 0, "a call without its result");
  ensure(
    ["user", "result", "image"].includes(items.at(-1)?.kind ?? ""),
    "a history that ends with the model's own words",
  );
}
