export const FRAMEWORKS = {
  loop: async () => (await import("./loop")).run,
  streamText: async () => (await import("./ai-sdk")).stream,
  generateText: async () => (await import("./ai-sdk")).generate,
  langchain: async () => (await import("./langchain")).run,
};

export type Framework = keyof typeof FRAMEWORKS;
