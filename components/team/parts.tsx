import type { ComponentProps } from "react";
import { Copyable } from "@/components/ui/copy";
import { dateAndTime } from "@/components/ui/format";
import { ROLES } from "@/components/ui/roles";
import { Select } from "@/components/ui/select";
import { Role, type MadeLink } from "@/server/core/team";

export function RoleSelect({ onRole, ...props }: ComponentProps<"select"> & { onRole: (role: Role) => void }) {
  return (
    <div className="w-32 shrink-0">
      <Select onChange={(event) => onRole(Role.parse(event.target.value))} {...props}>
        {Role.options.map((role) => (
          <option key={role} value={role}>
            {ROLES[role].title}
          </option>
        ))}
      </Select>
    </div>
  );
}

export function NewLink({ link: { url, expiresAt } }: { link: MadeLink }) {
  return (
    <div className="flex w-full flex-col gap-1.5 rounded-md bg-accent-tint p-3 text-meta text-secondary">
      <output>Copy this link now, and send it yourself. It works once, until {dateAndTime(expiresAt)}.</output>
      <Copyable name="the link" text={url} />
    </div>
  );
}
