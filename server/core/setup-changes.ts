import { z } from "zod";
import { Setup } from "./setup";

// What the dashboard may write to `.env` and `tiller.yaml`. No message here repeats a value, which could be a key.

/** Text that stays one value in either file. */
export const SingleLine = z
  .string()
  .trim()
  .min(1)
  .max(4096)
  .refine((text) => !/[\p{Cc}\p{Cs}\u2028\u2029\uFEFF]/u.test(text), "must be one line, with no control characters")
  .refine((text) => !text.includes("${"), "must not contain ${");

const unquoted = (text: string): string => text.replace(/^(["'])(.*)\1$/, "$2");

/** People also paste a key in quotes, or the whole line that sets it. */
const Key = SingleLine.transform((text) => unquoted(text.replace(/^(export +)?[A-Z_]+_KEY *= *(?=[^=])/, ""))).refine(
  (key) => /^[!-~]+$/.test(key) && !/["'`\\]/.test(key),
  "has a space, a quote or another character that keys do not have. Copy it again, by itself",
);

/** A domain name with no port is most likely on the internet, where a key must not travel in the clear. */
function withScheme(address: string): string {
  if (address.includes("://")) return address;
  const url = URL.parse(`https://${address}`);
  return url?.port === "" && /\.[a-z]/.test(url.hostname) ? url.href : `http://${address}`;
}

/** A model server's address, completed to the base of its API. */
const Address = SingleLine.transform((text, context) => {
  const url = URL.parse(withScheme(text));
  const refuse = (message: string) => (context.addIssue(message), z.NEVER);
  if (!url || !/^https?:$/.test(url.protocol))
    return refuse("must be an http or https address, such as http://127.0.0.1:8080/v1");
  if (url.username || url.password || url.search || url.hash)
    return refuse("must have no user, password, ? or #. A key goes in its own field");
  const path = url.pathname.replace(/\/+$/, "");
  return url.origin + (path ? path.replace(/\/(chat\/completions|models)$/, "") : "/v1");
});

/** A provider's address as the page showed it. If the provider has another by now, nothing is saved. */
const ShownAddress = z.string().max(4096);

export const NewKey = z.strictObject({ key: Key, shownAddress: ShownAddress });
export type NewKey = z.output<typeof NewKey>;

const contextWindow = z.int().min(1000).nullable().default(null);

export const NewServer = z.strictObject({
  name: z
    .string()
    .trim()
    .regex(/^(?=.{1,32}$)[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$/, "must be up to 32 letters and digits, with _ or - between"),
  address: Address,
  key: Key.optional(),
  contextWindow,
});
export type NewServer = z.output<typeof NewServer>;

export const ChangedServer = z.strictObject({
  shownAddress: ShownAddress,
  /** Left out, the server keeps its address. */
  address: Address.optional(),
  /** Left out, the server keeps its key for as long as it keeps its address. */
  key: Key.optional(),
  contextWindow,
});
export type ChangedServer = z.output<typeof ChangedServer>;

export const DefaultModel = z.strictObject({ model: SingleLine.max(200) });

/** One of the workspaces, as `Setup` names it. */
export const KnownWorkspace = z.strictObject({ path: z.string().max(4096) });

export const NewWorkspace = z.strictObject({
  /** A file manager copies a path in quotes. */
  path: SingleLine.transform(unquoted),
  makeDefault: z.boolean().default(false),
});
export type NewWorkspace = z.output<typeof NewWorkspace>;

export const MovedWorkspace = KnownWorkspace.extend({ newPath: NewWorkspace.shape.path });

/** The reply to a change that has been saved. */
export const SavedChange = z.object({
  setup: Setup,
  /** What the owner should know, such as that the environment hides what was written. */
  notes: z.array(z.string()),
  /** The test of the provider concerned. Null if there is none to test. */
  test: z.object({ provider: z.string(), models: z.array(z.string()), error: z.string().nullable() }).nullable(),
});
export type SavedChange = z.infer<typeof SavedChange>;
