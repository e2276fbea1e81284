import type { Config } from "@/server/config/load";
import type { Bus } from "@/server/live/bus";
import type { Audit } from "@/server/store/audit";
import { Access } from "./access";
import { Oidc } from "./oidc";
import { createBetterAuth, type AuthStores } from "./sessions";
import { SignIn } from "./sign-in";
import { Team } from "./team";
import { Tokens } from "./tokens";

export function buildAuth(
  records: AuthStores & { audit: Audit },
  server: { bus: Bus; listenHost: string; config: () => Config },
) {
  const { people, audit } = records;
  // Every change to people, links and tokens ends with an audit entry, so that is when open pages are told of it.
  const addAndAnnounce: Audit["add"] = async (by, action, ...rest) => {
    await audit.add(by, action, ...rest);
    // A page that loaded anything between the change of a password and its new cookie would be signed out.
    if (action !== "password.changed") server.bus.announce("team", null);
  };
  const stores = { ...records, audit: { add: addAndAnnounce } };
  const sessions = createBetterAuth(stores);
  const tokens = new Tokens(sessions, people);
  const access = new Access({ ...server, sessions, tokens, people });
  const parts = { ...stores, ...server, sessions, access, tokens };
  const signIn = new SignIn(parts);
  const team = new Team(parts);
  const oidc = new Oidc(stores, server.config);
  return { access, tokens, signIn, team, oidc, people, audit };
}

export type Auth = ReturnType<typeof buildAuth>;
