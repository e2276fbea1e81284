import type { NextConfig } from "next";

const YEAR_IN_SECONDS = 365 * 24 * 60 * 60;

/** The diff library can load these, and the Changes tab never has it do so. They would add hundreds of files to the build. */
const UNUSED_BY_DIFFS = ["shiki/langs", "shiki/wasm", "@pierre/highlights/themes/loader", "@pierre/theming/themes"];

export default {
  poweredByHeader: false,
  devIndicators: false,
  allowedDevOrigins: ["127.0.0.1"],
  images: { unoptimized: true },
  // `npm run check` checks the types of the whole project.
  typescript: { ignoreBuildErrors: true },
  turbopack: {
    root: import.meta.dirname,
    resolveAlias: Object.fromEntries(UNUSED_BY_DIFFS.map((name) => [name, "./components/changes/left-out.ts"])),
  },
  experimental: {
    serverActions: { bodySizeLimit: "8mb" },
    // The dashboard's pages fetch their data in the browser, so a cached page never goes out of date.
    staleTimes: { dynamic: YEAR_IN_SECONDS, static: YEAR_IN_SECONDS },
  },
} satisfies NextConfig;
