import type { NextConfig } from "next";

const YEAR_IN_SECONDS = 365 * 24 * 60 * 60;

export default {
  poweredByHeader: false,
  devIndicators: false,
  allowedDevOrigins: ["127.0.0.1"],
  images: { unoptimized: true },
  // `npm run check` checks the types of the whole project.
  typescript: { ignoreBuildErrors: true },
  turbopack: { root: import.meta.dirname },
  experimental: {
    serverActions: { bodySizeLimit: "8mb" },
    // The dashboard's pages fetch their data in the browser, so a cached page never goes out of date.
    staleTimes: { dynamic: YEAR_IN_SECONDS, static: YEAR_IN_SECONDS },
  },
} satisfies NextConfig;
