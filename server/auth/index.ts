import type { Config } from "@/server/config/load";
import type { Bus } from "@/server/live/bus";
import { Access } from "./access";
import { Oidc } from "./oidc";
import { createSessions, type Records } from "./sessions";
import { SignIn } from "./sign-in";
import { Team } from "./team";
import { Tokens } from "./tokens";

export function buildAuth(records: Records, server: { bus: Bus; listenHost: string; config: () => Config }) {
  const { people, audit } = records;
  const sessions = createSessions(records);
  const tokens = new Tokens(sessions, people);
  const access = new Access({ ...server, sessions, tokens, people });
  const parts = { ...records, ...server, sessions, access };
  const signIn = new SignIn(parts);
  const team = new Team(parts);
  const oidc = new Oidc(records, server.config);
  return { access, tokens, signIn, team, oidc, people, audit };
}

export type Auth = ReturnType<typeof buildAuth>;
