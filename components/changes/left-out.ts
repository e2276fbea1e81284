// next.config.ts puts this in place of the grammars and themes that the diff library could load, and never does here.
export const bundledLanguages = {};
