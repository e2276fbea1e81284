"use client";

import { SpendReport } from "@/components/spend/spend-report";
import { Page } from "@/components/ui/page";

export default function SpendPage() {
  return (
    <Page title="Spend" lead="What runs have cost, by the server’s days. Deleted runs still count.">
      <SpendReport />
    </Page>
  );
}
