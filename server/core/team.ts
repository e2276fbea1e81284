import { z } from "zod";
import { Timestamp, type Author } from "./vocabulary";

/** Each role can do all that the one before it can. */
export const Role = z.enum(["viewer", "operator", "owner"]);
export type Role = z.infer<typeof Role>;

export const reaches = (role: Role, least: Role): boolean => Role.options.indexOf(role) >= Role.options.indexOf(least);

export const Member = z.object({ id: z.string(), name: z.string(), email: z.string(), role: Role });
export type Member = z.infer<typeof Member>;

/** The first account, of whoever runs the server. This account is always there, and always an owner. */
export const BUILT_IN_OWNER: Member = { id: "owner", name: "Owner", email: "owner@tiller.invalid", role: "owner" };

/** The person for whom something is read, which decides what is hidden. */
export type Reader = Pick<Member, "id" | "role">;

type Belonging = { account?: string; private?: boolean };

/** The one account, besides the owners, that may know of a task. Null if all may. */
export const privateTo = (task: Belonging): string | null =>
  task.private ? (task.account ?? BUILT_IN_OWNER.id) : null;

/** A reader sees no private runs but this account's. Null for an owner, who sees them all. */
export const restrictedAccountOf = ({ id, role }: Reader): string | null => (role === "owner" ? null : id);

/** Whether a reader may know of a task. `account` is what `privateTo` gives for that task. */
export const sees = (reader: Reader, account: string | null): boolean =>
  account === null || reader.role === "owner" || reader.id === account;

/** Whether this account is the author. An author that was stored without an account is the built-in owner. */
export const isBy = (author: Author, account: string | undefined): boolean =>
  author.kind === "person" && (author.id ?? BUILT_IN_OWNER.id) === account;

export const personOf = ({ id, name }: Viewer): Author => ({ kind: "person", name, id });

const NAME_CHARACTERS = String.raw`\p{L}\p{M}\p{N}_.,'’ -`;

/** Models read a name inside the line that names a sender, so it has no bracket, colon or line break. */
const PersonName = z
  .string()
  .trim()
  .regex(
    new RegExp(String.raw`^[\p{L}\p{N}][${NAME_CHARACTERS}]{0,63}$`, "u"),
    "must be up to 64 letters, digits, spaces, apostrophes, commas, _, . or -",
  )
  .refine((name) => name.toLowerCase() !== "you", "is what each person sees for themselves");

/** The first of an identity provider's names for someone that can be made to fit. */
export const nameFrom = (...given: string[]): string =>
  given
    .map((name) => name.replaceAll(new RegExp(`[^${NAME_CHARACTERS}]`, "gu"), " ").replaceAll(/ +/g, " "))
    .map((name) => PersonName.safeParse(name.slice(0, 64)).data)
    .find(Boolean) ?? "Someone";

const Email = z.string().trim().toLowerCase().max(254).pipe(z.email("must be an email address"));

export const PASSWORD_LENGTH = { min: 12, max: 128 };

const PasswordAttempt = z.string().max(PASSWORD_LENGTH.max);
const Password = PasswordAttempt.min(PASSWORD_LENGTH.min, `must have at least ${PASSWORD_LENGTH.min} characters`);

const token = z.string().trim();

export const Login = z.union([z.object({ token }), z.object({ email: Email, password: PasswordAttempt })], {
  error: "Give a token, or an email address and a password.",
});
export type Login = z.infer<typeof Login>;

export const Profile = z.strictObject({ name: PersonName, email: Email });
export type Profile = z.infer<typeof Profile>;

export const LinkToken = z.strictObject({ token });

export const Joining = Profile.extend({ token, password: Password });
export type Joining = z.infer<typeof Joining>;

export const Reset = z.strictObject({ token, password: Password });
export type Reset = z.infer<typeof Reset>;

export const PasswordChange = z.strictObject({ current: PasswordAttempt.optional(), password: Password });
export type PasswordChange = z.infer<typeof PasswordChange>;

export const OidcStart = z.strictObject({
  invitation: token.optional(),
  next: z
    .string()
    .regex(/^\/(?!\/)[\w/?=&%.-]*$/, "must be a path on this server")
    .default("/"),
});
export type OidcStart = z.infer<typeof OidcStart>;

export const NewInvitation = z.strictObject({
  role: Role,
  hours: z.number().positive().max(720).default(168).describe("How long the link works"),
});
export type NewInvitation = z.infer<typeof NewInvitation>;

export const RoleChange = z.strictObject({ role: Role });

export const Invitation = z.object({ id: z.string(), role: Role, by: z.string(), expiresAt: Timestamp });
export type Invitation = z.infer<typeof Invitation>;

export const MadeLink = z.object({
  id: z.string(),
  url: z.string().describe("It works once, and is not shown again"),
  expiresAt: Timestamp,
});
export type MadeLink = z.infer<typeof MadeLink>;

/** `api` can do all that its maker can. The others reach only the attach protocol, or only MCP. */
export const TokenScope = z.enum(["api", "attach", "mcp"]);
export type TokenScope = z.infer<typeof TokenScope>;

export const NewToken = z.strictObject({ name: z.string().trim().min(1).max(32), scope: TokenScope.default("api") });
export type NewToken = z.infer<typeof NewToken>;

export const Me = Member.extend({
  alone: z.boolean().describe("Nobody else has an account"),
  hasPassword: z.boolean(),
  oidc: z.object({ name: z.string(), linked: z.boolean() }).nullable(),
});
export type Me = z.infer<typeof Me>;

/** What the sign-in page may offer. `oidc` is the identity provider's name. */
export const SignInWays = z.object({ password: z.boolean(), oidc: z.string().nullable() });
export type SignInWays = z.infer<typeof SignInWays>;

/** What a link is for. An invitation has the role that it gives, and a reset link has its account's address. */
export const LinkPurpose = z.object({ role: Role.nullable(), email: z.string().nullable() });
export type LinkPurpose = z.infer<typeof LinkPurpose>;

/** The page of the identity provider that the browser is to go to. */
export const OidcRedirect = z.object({ url: z.string() });
export type OidcRedirect = z.infer<typeof OidcRedirect>;

/** A person who has a task on their screen. */
export const Viewer = Member.pick({ id: true, name: true });
export type Viewer = z.infer<typeof Viewer>;
