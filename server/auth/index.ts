import type { Config } from "@/server/config/load";
import type { Bus } from "@/server/live/bus";
import { Access } from "./access";
import { Oidc } from "./oidc";
import { createBetterAuth, type AuthStores } from "./sessions";
import { SignIn } from "./sign-in";
import { Team } from "./team";
import { Tokens } from "./tokens";

export function buildAuth(stores: AuthStores, server: { bus: Bus; listenHost: string; config: () => Config }) {
  const { people, audit } = stores;
  const sessions = createBetterAuth(stores);
  const tokens = new Tokens(sessions, people);
  const access = new Access({ ...server, sessions, tokens, people });
  const parts = { ...stores, ...server, sessions, access };
  const signIn = new SignIn(parts);
  const team = new Team(parts);
  const oidc = new Oidc(stores, server.config);
  return { access, tokens, signIn, team, oidc, people, audit };
}

export type Auth = ReturnType<typeof buildAuth>;
