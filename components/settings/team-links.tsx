import { ChevronRight } from "lucide-react";
import Link from "next/link";
import { useCan, useMe } from "@/components/data/me";
import { Section } from "@/components/ui/section";

export function TeamLinks() {
  const { alone } = useMe();
  const forOwners = [
    ["/team", "Team", alone ? "Only you. Invite someone to share this server." : "People, roles and invitations"],
    ["/audit", "Audit", "Who did what"],
  ] as const;
  const links = [
    ["/account", "Account", "Your name, email and password"] as const,
    ...(useCan("owner") ? forOwners : []),
  ];
  return (
    <Section title="You and your team" className="divide-y">
      {links.map(([href, title, detail]) => (
        <Link
          key={href}
          href={href}
          className="flex items-center justify-between px-3 py-2 font-medium -outline-offset-2 hover:bg-chip"
        >
          <span>
            {title} <span className="block text-meta font-normal text-muted">{detail}</span>
          </span>
          <ChevronRight className="text-muted" />
        </Link>
      ))}
    </Section>
  );
}
