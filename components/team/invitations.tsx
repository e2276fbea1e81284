import { useState } from "react";
import { useInvitations } from "@/components/data/team";
import { Button } from "@/components/ui/button";
import { dateAndTime } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import { ROLES } from "@/components/ui/roles";
import { Section } from "@/components/ui/section";
import { Select } from "@/components/ui/select";
import type { Role } from "@/server/core/team";
import { NewLink, RoleSelect } from "./parts";

const LIVES = { 1: "For an hour", 24: "For a day", 168: "For a week", 720: "For 30 days" };

export function Invitations() {
  const { list, create, revoke } = useInvitations();
  const [role, setRole] = useState<Role>("viewer");
  const [hours, setHours] = useState(168);
  return (
    <Section title="Invitations" className="divide-y *:px-3 *:py-2">
      {list.data?.map(({ id, role: offered, by, expiresAt }) => (
        <div key={id} className="flex flex-wrap items-center gap-x-3 gap-y-2">
          <div className="min-w-0 flex-1 wrap-anywhere">
            <p className="font-medium">{ROLES[offered].title}</p>
            <p className="text-meta text-muted">
              From {by} · until {dateAndTime(expiresAt)}
            </p>
          </div>
          <Button aria-label={`Revoke the invitation as ${offered}`} onClick={() => revoke.mutate(id)}>
            Revoke
          </Button>
          {create.data?.id === id && <NewLink link={create.data} />}
        </div>
      ))}
      <ErrorNote error={create.error ?? revoke.error ?? list.error} />
      <div className="flex flex-wrap items-center gap-2">
        <RoleSelect aria-label="Role to invite to" value={role} onRole={setRole} />
        <div className="w-36 shrink-0">
          <Select
            aria-label="How long the link works"
            value={hours}
            onChange={(event) => setHours(Number(event.target.value))}
          >
            {Object.entries(LIVES).map(([value, words]) => (
              <option key={value} value={value}>
                {words}
              </option>
            ))}
          </Select>
        </div>
        <Button size="form" disabled={create.isPending} onClick={() => create.mutate({ role, hours })}>
          Make an invitation
        </Button>
        <p className="w-full text-meta text-muted">Whoever joins sees every run that is not private, past ones too.</p>
      </div>
    </Section>
  );
}
