import type { Role } from "@/server/core/team";

export const ROLES: Record<Role, { title: string; article: string; can: string }> = {
  viewer: { title: "Viewer", article: "a", can: "watches" },
  operator: { title: "Operator", article: "an", can: "starts, steers, answers and cancels" },
  owner: {
    title: "Owner",
    article: "an",
    can: "does all that an operator does, sees every private run, and manages people, rules and everyone’s tokens",
  },
};

/** As in “a viewer”. */
export const withArticle = (role: Role): string => `${ROLES[role].article} ${role}`;

/** As in “a viewer, who watches”. */
export const describeRole = (role: Role): string => `${withArticle(role)}, who ${ROLES[role].can}`;
