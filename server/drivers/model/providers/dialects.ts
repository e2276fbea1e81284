import type { JSONObject, LanguageModelV4, LanguageModelV4CallOptions } from "@ai-sdk/provider";
import type { Provider } from "@/server/config/providers";
import type { ModelRequest } from "./model";
import { contextWindowOf } from "./prices";
import {
  withCallIds,
  withImagesAfterResults,
  withoutReasoning,
  withReasoningFields,
  withTurnsAlternating,
} from "./prompt-shapes";
import type { Quirk } from "./quirks";
import { reasoningDetailsExtractor } from "./reasoning-details";
import { flattenTopLevel } from "./tool-schemas";

export type SdkModel = Pick<LanguageModelV4, "doStream">;

/** Every setting is passed, so that no package reads one from the environment. */
type SdkSettings = { baseURL: string; apiKey: string; fetch: typeof fetch };

type ModelTarget = { provider: Provider; id: string; quirks: ReadonlySet<Quirk> };

/** How requests are made for one type of provider. */
type Dialect = {
  /** Loads the AI SDK's package for this type, and returns its model. */
  connect(settings: SdkSettings, target: ModelTarget): Promise<SdkModel>;
  /** The quirks that a server of this type may have, in the order in which a refusal is checked for them. */
  quirks: Quirk[];
  /** Its format has a place for images in a tool's result. */
  hasImagesInResults?: boolean;
  /** The options of a request that this type needs added or replaced. */
  adapt?(request: ModelRequest, target: ModelTarget): Partial<LanguageModelV4CallOptions>;
};

/** Claude caches a prompt only when the request asks it to. */
const CACHED = { type: "ephemeral" };

const isClaude = (id: string): boolean => /claude-/i.test(id);

const CHAT_QUIRKS: Quirk[] = ["noReasoningInHistory", "alternatingTurns", "shortCallIds"];

export const DIALECTS: Record<Provider["type"], Dialect> = {
  anthropic: {
    connect: async (settings, { id }) => (await import("@ai-sdk/anthropic")).createAnthropic(settings)(id),
    quirks: ["shortReplies"],
    hasImagesInResults: true,
    adapt({ prompt }, target) {
      if (isClaude(target.id))
        return { prompt: withCallIds(prompt, /^[\w-]+$/), providerOptions: { anthropic: { cacheControl: CACHED } } };
      const { maxOutputTokens, thinking } = outputLimitsOf(target);
      return { maxOutputTokens, providerOptions: { anthropic: { cacheControl: CACHED, thinking } } };
    },
  },
  openai: {
    connect: async (settings, { id }) => (await import("@ai-sdk/openai")).createOpenAI(settings).responses(id),
    quirks: ["noReasoningSummary"],
    hasImagesInResults: true,
    adapt: ({ prompt, tools }, { quirks }) => ({
      prompt: withCallIds(prompt, /^.{1,64}$/),
      // OpenAI would otherwise make every optional parameter a required one.
      tools: tools?.map((tool) => ({ ...tool, strict: false })),
      providerOptions: {
        openai: { store: false, ...(quirks.has("noReasoningSummary") && { reasoningSummary: null }) },
      },
    }),
  },
  google: {
    connect: async (settings, { id }) => (await import("@ai-sdk/google")).createGoogleGenerativeAI(settings)(id),
    quirks: ["noThinkingConfig"],
    hasImagesInResults: true,
    adapt(_, { provider, quirks }) {
      if (quirks.has("noThinkingConfig")) return { reasoning: "provider-default" };
      return provider.reasoning === "none"
        ? {}
        : { providerOptions: { google: { thinkingConfig: { includeThoughts: true } } } };
    },
  },
  openrouter: {
    connect: async (settings, { id }) => (await import("./openrouter")).openRouterModel(settings, id),
    quirks: ["alternatingTurns", "shortCallIds"],
    adapt: ({ prompt }, { provider: { reasoning }, id }) => ({
      prompt: isClaude(id) ? withCallIds(prompt, /^[\w-]+$/) : prompt,
      providerOptions: {
        openrouter: {
          ...(isClaude(id) && { cacheControl: CACHED }),
          ...(reasoning !== "provider-default" && { reasoning: { effort: reasoning } }),
        },
      },
    }),
  },
  groq: {
    connect: async (settings, { id }) => (await import("@ai-sdk/groq")).createGroq(settings)(id),
    quirks: CHAT_QUIRKS,
  },
  mistral: {
    connect: async (settings, { id }) => (await import("@ai-sdk/mistral")).createMistral(settings)(id),
    quirks: CHAT_QUIRKS,
  },
  "openai-compatible": {
    connect: async (settings, { provider, id, quirks }) =>
      (await import("@ai-sdk/openai-compatible")).createOpenAICompatible({
        ...settings,
        name: provider.name,
        includeUsage: !quirks.has("noStreamOptions"),
        metadataExtractor: reasoningDetailsExtractor,
        // Gateways that name models as OpenRouter does also accept its `cache_control` field.
        transformRequestBody: (body) =>
          id.startsWith("anthropic/") && !quirks.has("noCacheControl") ? { ...body, cache_control: CACHED } : body,
      })(id),
    quirks: ["reasoningWithEveryCall", ...CHAT_QUIRKS, "noStreamOptions", "noCacheControl"],
    adapt: ({ prompt }, { quirks }) =>
      quirks.has("noReasoningInHistory")
        ? {}
        : { prompt: withReasoningFields(prompt, quirks.has("reasoningWithEveryCall")) },
  },
};

/** Adapts a request to a provider's type and to the quirks of its server. */
export function adaptRequest(request: ModelRequest, target: ModelTarget): LanguageModelV4CallOptions {
  const { provider, quirks } = target;
  let { prompt, tools } = request;
  if (!DIALECTS[provider.type].hasImagesInResults) prompt = withImagesAfterResults(prompt);
  if (quirks.has("noReasoningInHistory")) prompt = withoutReasoning(prompt);
  if (quirks.has("alternatingTurns")) prompt = withTurnsAlternating(prompt);
  if (quirks.has("shortCallIds")) prompt = withCallIds(prompt, /^[a-zA-Z\d]{9}$/);
  // Google takes any schema.
  if (provider.type !== "google")
    tools = tools?.map((tool) =>
      tool.type === "function" ? { ...tool, inputSchema: flattenTopLevel(tool.inputSchema) } : tool,
    );
  const common = { ...request, prompt, tools };
  return {
    ...common,
    reasoning: provider.reasoning,
    maxOutputTokens: provider.maxOutputTokens ?? undefined,
    ...DIALECTS[provider.type].adapt?.(common, target),
  };
}

const THINKING_SHARES = { low: 0.1, medium: 0.3, high: 0.6 };
const SMALLEST_THINKING_BUDGET = 1024;

/**
 * Anthropic's format demands a limit on the reply, and its package gives a model that it does not know only 4,096 tokens.
 * The package adds the thinking budget to the limit, so the budget is taken out of it here.
 */
function outputLimitsOf({ provider, id, quirks }: ModelTarget): { maxOutputTokens: number; thinking?: JSONObject } {
  const { reasoning } = provider;
  const usual = quirks.has("shortReplies") ? 8192 : 32_000;
  const total =
    provider.maxOutputTokens ?? Math.min(usual, Math.floor((contextWindowOf(provider, id) ?? Infinity) / 4));
  if (reasoning === "none" || reasoning === "provider-default") return { maxOutputTokens: total };
  const budgetTokens = Math.max(SMALLEST_THINKING_BUDGET, Math.floor(total * THINKING_SHARES[reasoning]));
  return budgetTokens < total
    ? { maxOutputTokens: total - budgetTokens, thinking: { type: "enabled", budgetTokens } }
    : { maxOutputTokens: total, thinking: { type: "disabled" } };
}
