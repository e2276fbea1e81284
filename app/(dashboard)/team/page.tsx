"use client";

import { Invitations } from "@/components/team/invitations";
import { OwnersOnly } from "@/components/team/owners-only";
import { People } from "@/components/team/people";
import { Page } from "@/components/ui/page";

export default function TeamPage() {
  return (
    <OwnersOnly>
      <Page
        title="Team"
        lead="A viewer watches. An operator starts, steers, answers and cancels. An owner also sees every private run, and manages people, rules and everyone’s tokens."
      >
        <div className="flex flex-col gap-8">
          <People />
          <Invitations />
        </div>
      </Page>
    </OwnersOnly>
  );
}
