import type { NextConfig } from "next";

export default {
  poweredByHeader: false,
  devIndicators: false,
  allowedDevOrigins: ["127.0.0.1"],
  images: { unoptimized: true },
  // `npm run check` checks the types of the whole project.
  typescript: { ignoreBuildErrors: true },
  turbopack: { root: import.meta.dirname },
  experimental: { serverActions: { bodySizeLimit: "8mb" } },
} satisfies NextConfig;
