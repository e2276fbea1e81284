"use client";

import { AuditLog } from "@/components/team/audit-log";
import { OwnersOnly } from "@/components/team/owners-only";
import { Page } from "@/components/ui/page";

export default function AuditPage() {
  return (
    <OwnersOnly>
      <Page title="Audit" lead="Who sent, answered and stopped what, and who changed people and tokens.">
        <AuditLog />
      </Page>
    </OwnersOnly>
  );
}
