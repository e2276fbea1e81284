import type { Metadata, Viewport } from "next";
import type { ReactNode } from "react";
import "./globals.css";

export const metadata: Metadata = { icons: { icon: "/icon.svg", apple: "/icon-192.png" }, manifest: "/manifest.json" };

export const viewport: Viewport = { interactiveWidget: "resizes-content" };

// Each response has its own script nonce, so no page can be rendered ahead.
export const dynamic = "force-dynamic";

export default function RootLayout({ children }: { children: ReactNode }) {
  return (
    <html lang="en">
      <body>{children}</body>
    </html>
  );
}
