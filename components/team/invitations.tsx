import { useState } from "react";
import { useInvitations } from "@/components/data/team";
import { Button } from "@/components/ui/button";
import { Confirmation } from "@/components/ui/confirmation";
import { dateAndTime } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import { describeRole, ROLES, withArticle } from "@/components/ui/roles";
import { Section } from "@/components/ui/section";
import { Select } from "@/components/ui/select";
import type { Invitation, Role } from "@/server/core/team";
import { NewLink, RoleSelect } from "./parts";

const LIVES = { 1: "For an hour", 24: "For a day", 168: "For a week", 720: "For 30 days" };

export function Invitations() {
  const { list, create, revoke } = useInvitations();
  const [role, setRole] = useState<Role>("viewer");
  const [hours, setHours] = useState(168);
  const [revoking, setRevoking] = useState<Invitation | null>(null);
  const [isInvitingOwner, setInvitingOwner] = useState(false);
  return (
    <Section title="Invitations" className="divide-y *:px-3 *:py-2">
      {list.data?.map((invitation) => (
        <div key={invitation.id} className="flex flex-wrap items-center gap-x-3 gap-y-2">
          <div className="min-w-0 flex-1 wrap-anywhere">
            <p className="font-medium">{ROLES[invitation.role].title}</p>
            <p className="text-meta text-muted">
              From {invitation.by} · until {dateAndTime(invitation.expiresAt)}
            </p>
          </div>
          <Button aria-label={`Revoke the invitation as ${invitation.role}`} onClick={() => setRevoking(invitation)}>
            Revoke…
          </Button>
          {create.data?.id === invitation.id && <NewLink link={create.data} />}
        </div>
      ))}
      <ErrorNote error={isInvitingOwner ? null : (create.error ?? list.error)} />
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
        <Button
          size="form"
          busy={create.isPending}
          onClick={() => (role === "owner" ? setInvitingOwner(true) : create.mutate({ role, hours }))}
        >
          Make an invitation
        </Button>
        <p className="w-full text-meta text-muted">Whoever joins sees every run that is not private, past ones too.</p>
      </div>
      {isInvitingOwner && (
        <Confirmation
          title="Invite an owner?"
          confirm="Invite an owner"
          decline="Do not invite"
          onConfirm={() => create.mutateAsync({ role, hours })}
          onClose={() => setInvitingOwner(false)}
        >
          Whoever opens the link becomes {describeRole("owner")}.
        </Confirmation>
      )}
      {revoking && (
        <Confirmation
          title={`Revoke this invitation as ${withArticle(revoking.role)}?`}
          confirm="Revoke it"
          decline="Keep it"
          onConfirm={() => revoke.mutateAsync(revoking.id)}
          onClose={() => setRevoking(null)}
        >
          The link that {revoking.by} made stops working at once.
        </Confirmation>
      )}
    </Section>
  );
}
