import type { ComponentProps } from "react";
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
    <output className="block w-full rounded-md bg-accent-tint px-3 py-2 text-meta text-secondary">
      Copy this link now, and send it yourself. It works once, until {dateAndTime(expiresAt)}.
      <code className="mt-1 block text-code wrap-anywhere text-primary select-all">{url}</code>
    </output>
  );
}
