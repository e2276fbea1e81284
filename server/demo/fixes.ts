import { count, headline } from "@/server/core/text";
import { asksForRevision, followUp } from "./follow-up";
import { NEW_FILE, WRONG_FILE } from "./sample";
import {
  bullets,
  finishedCalls,
  hasGoneBack,
  isWrappingUp,
  messagesIn,
  type ScriptedReply,
  type ScriptInput,
} from "./script-input";

export const SIGN = "packages/api/auth/sign.ts";

type Fix = { path: string; summary: string; edits: [old: string, replacement: string][]; newFile?: string };

const FIXES: Fix[] = [
  {
    path: "packages/api/auth/refresh.ts",
    summary: "checks a token's signature, with the new `verifyToken`",
    edits: [
      [
        'import jwt from "jsonwebtoken";\nimport { signToken, type Claims } from "./sign";',
        'import { signToken } from "./sign";\nimport { verifyToken } from "./verify";',
      ],
      ["jwt.decode(token) as Claims", "verifyToken(token)"],
    ],
    newFile: `import jwt from "jsonwebtoken";
import { secret } from "../settings";
import type { Claims } from "./sign";

/** Throws unless this server signed the token, and it has not expired. */
export function verifyToken(token: string): Claims {
  return jwt.verify(token, secret, { algorithms: ["HS256"] }) as Claims;
}
`,
  },
  { path: SIGN, summary: "makes tokens that last 15 minutes", edits: [['"365d"', '"15m"']] },
  {
    path: "packages/api/orders.ts",
    summary: "passes the customer as a parameter",
    edits: [[`customer = '" + customer + "'"`, 'customer = $1", [customer]']],
  },
  {
    path: "packages/api/reports.ts",
    summary: "sums only the columns that it lists",
    edits: [
      ["/** For the staff", 'const COLUMNS = ["total", "tax", "shipping"];\n\n/** For the staff'],
      ["  return db", '  if (!COLUMNS.includes(column)) throw new Error("Unknown column");\n  return db'],
    ],
  },
  {
    path: "package.json",
    summary: "keeps `jsonwebtoken` and `pg` to one major version",
    edits: [['"*",\n    "pg": "latest"', '"^9.0.2",\n    "pg": "^8.16.0"']],
  },
];

export const FIXABLE = FIXES.map(({ path }) => path);

/** A step for a person to rewind. The script takes it only if nobody has steered it, or taken it back. */
const WRONG_TURN: ScriptedReply = {
  text: "While I am here: `jsonwebtoken` is a large library, so I will write my own signing code.",
  calls: [
    [
      "write_file",
      { path: WRONG_FILE, content: "export const signByHand = (claims: object) => btoa(JSON.stringify(claims));\n" },
    ],
    [
      "edit_file",
      {
        path: SIGN,
        old_string: 'import jwt from "jsonwebtoken";',
        new_string: 'import { signByHand } from "./homemade";',
      },
    ],
    ["edit_file", { path: SIGN, old_string: "jwt.sign(", new_string: "signByHand(" }],
  ],
};

export const WRONG_TURN_TAKEN = "I also replaced `jsonwebtoken` with signing code of my own.";

export const HOW_TO_REVIEW =
  "In the **Changes** tab, comment `make it 1 hour` on the line of `sign.ts` with `15m`, and send that. Then **Merge**.";

export const HOW_TO_REWIND =
  "**That was a wrong turn.** Choose **Rewind…** on the step that begins “While I am here”, and I will take it again.";

/** The script of the subagent that fixes the files that its job names, and then acts on what it is told. */
export function fix(input: ScriptInput): ScriptedReply {
  const fixes = FIXES.filter(({ path }) => input.job.includes(path));
  const calls = finishedCalls(input);
  const edits = calls.filter(({ tool }) => tool !== "read_file");
  const [firstEdit] = edits;
  if (!firstEdit && isWrappingUp(input)) return { text: "I changed nothing." };
  if (calls.length === 0)
    return {
      text: `I will read the ${count(fixes.length, "file")} first.`,
      calls: fixes.map(({ path }) => ["read_file", { path }]),
    };
  if (!firstEdit)
    return {
      text: "These edits are in my own checkout, and the demo allows them without approvals.",
      calls: fixes.flatMap(callsFor),
    };

  const hasStrayed = edits.some(({ path }) => path === WRONG_FILE);
  const isLeftAlone = messagesIn(input).length === 0 && !hasGoneBack(input) && !isWrappingUp(input);
  const hasFixedSign = edits.some(({ path, ok }) => ok && path === SIGN);
  if (isLeftAlone && hasFixedSign && !hasStrayed && input.lastTurnEnd < 0) return WRONG_TURN;

  const made = fixes.filter(({ path }) => edits.some((edit) => edit.ok && edit.path === path));
  const summary = [
    bullets(made.map((each) => `\`${each.path}\` ${each.summary}.`)) || "I found nothing left to fix.",
    "I ran no tests, since the sample has none. Any other finding needs a decision first.",
    hasStrayed ? `${WRONG_TURN_TAKEN} ${HOW_TO_REWIND}` : hasGoneBack(input) && hasFixedSign && HOW_TO_REVIEW,
  ]
    .filter(Boolean)
    .join("\n\n");
  const messages = messagesIn(input).filter(({ at }) => at > input.lastTurnEnd);
  const latest = messages.at(-1);
  if (!latest || isWrappingUp(input)) return { text: summary };
  const since = calls.filter(({ at }) => at > Math.max(latest.at, firstEdit.at));
  const told = messages.map(({ body }) => body).join("\n\n");
  if (hasGoneBack(input) && input.lastTurnEnd < 0 && !asksForRevision(told))
    return { text: `I have read “${headline(latest.body, 120)}”.\n\n${summary}` };
  const reply = followUp(told, since);
  return input.lastTurnEnd < 0 && !reply.calls ? { text: `${summary}\n\n${reply.text}` } : reply;
}

function callsFor({ path, edits, newFile }: Fix): NonNullable<ScriptedReply["calls"]> {
  const calls: ScriptedReply["calls"] = edits.map(([old_string, new_string]) => [
    "edit_file",
    { path, old_string, new_string },
  ]);
  return newFile ? [["write_file", { path: NEW_FILE, content: newFile }], ...calls] : calls;
}
