import { count, headline } from "@/server/core/text";
import { ASK_FOR_FIXES } from "./agents";
import { fix, FIXABLE, HOW_TO_REVIEW, HOW_TO_REWIND, SIGN, WRONG_TURN_TAKEN } from "./fixes";
import {
  bullets,
  finishedCalls,
  forkedAt,
  isWrappingUp,
  messagesIn,
  type ScriptedReply,
  type ScriptInput,
} from "./script-input";

const VULNERABILITIES: [sign: string, finding: string][] = [
  ['=== "admin"', "anyone who sets their cookie to `admin` is an administrator"],
  ["md5(", "passwords are hashed with MD5, which is quick to crack"],
  ["Math.random", "reset tokens come from `Math.random`, so they can be predicted"],
  ["localStorage", "the token is kept in `localStorage`, where any script on the page can read it"],
  ["jwt.decode", "`jwt.decode` never checks the signature, so a forged role is copied into a new token"],
  ['"365d"', "a token lasts a year, so a stolen one does too"],
];

const AREAS = { legacy: "legacy/", web: "packages/web/", api: "packages/api/" };

const resultOf = (input: ScriptInput, tool: string) => finishedCalls(input).find((call) => call.tool === tool);

const JOBS = [
  { name: "auth-review", subagent_type: "demo-auth", description: "Review everything that handles sign-in tokens." },
  { name: "sql-review", subagent_type: "demo-sql", description: "Find queries that are open to injection." },
  { name: "dep-scan", subagent_type: "demo-deps", description: "Check the dependencies, and write a note on them." },
];

/** A fork hears no more from the subagents that its source started, so those do not count. */
const hasStarted = (input: ScriptInput, subagent: string): boolean =>
  finishedCalls(input).some(({ tool, name, at }) => tool === "task" && name === subagent && at > forkedAt(input));

function lead(input: ScriptInput): ScriptedReply {
  if (!resultOf(input, "list_files")) {
    return {
      text: "I am a scripted model, but the runner, the tools and the receipts are real. First, the layout.",
      calls: [["list_files", { path: "." }]],
    };
  }
  const steer = messagesIn(input).findLast(({ fresh }) => fresh);
  const outcomes = new Map<string, string[]>();
  let current: string[] = [];
  for (const { heading, body } of input.framedTexts) {
    const [, name, ending] = /^subagent \S+ \((.+?)\) (?!asks)(.*)/.exec(heading) ?? [];
    if (name) {
      current = [`### ${name}`, ending === "completed" ? "" : `It ${ending}.`];
      outcomes.set(name, current);
    } else if (heading.includes("told it")) current.push(`You told it: “${headline(body, 200)}”`);
    else if (heading === "its result") current.push(body.replace(HOW_TO_REWIND, "").trim());
  }
  const unstarted = JOBS.filter(({ name }) => !outcomes.has(name) && !hasStarted(input, name));
  if (unstarted.length > 0 && !isWrappingUp(input)) {
    return {
      text:
        unstarted.length === JOBS.length
          ? "Three subagents will share the work. Open **auth-review** and tell it: `only look in packages/api`."
          : `I still need ${count(unstarted.length, "report")}, so I will start subagents of my own.`,
      calls: unstarted.map((job) => ["task", { ...job, mode: "async" }]),
    };
  }
  if (steer && !outcomes.has("auth-review")) {
    return {
      text: "I will pass that on to auth-review.",
      calls: [["send_message_to_subagent", { task_id: "auth-review", message: steer.body }]],
    };
  }
  if (outcomes.size >= 3 || isWrappingUp(input)) return conclude(input, outcomes);
  if (input.framedTexts.some(({ fresh, heading }) => fresh && heading.includes(" asks question "))) {
    return { text: "sql-review asks something that only a person can decide, so I leave it to you." };
  }
  return { text: `Waiting for ${count(3 - outcomes.size, "subagent")}.` };
}

/** Has the findings fixed, if the job asks for that, and then reports. `outcomes` has the lines on each subagent. */
function conclude(input: ScriptInput, outcomes: Map<string, string[]>): ScriptedReply {
  const report = ["## Audit", ...[...outcomes.values()].flat()].filter(Boolean).join("\n\n");
  const paths = FIXABLE.filter((path) => report.includes(`\`${path}`));
  if (outcomes.has("fixes")) {
    const hasChanges = input.framedTexts.some(
      ({ heading, body }) => heading.startsWith("it changed") && /packages|package\.json/.test(body),
    );
    const how = [
      "Open **fixes** in the tree.",
      report.includes(WRONG_TURN_TAKEN) && "It took a wrong turn, so **rewind** that step first.",
      paths.includes(SIGN) ? HOW_TO_REVIEW : "In its **Changes** tab, comment on a line, or **Merge**.",
    ]
      .filter(Boolean)
      .join(" ");
    return { text: hasChanges ? `${report}\n\n## Your turn\n\n${how}` : report };
  }
  if (!input.job.includes(ASK_FOR_FIXES) || paths.length === 0 || isWrappingUp(input)) return { text: report };
  if (hasStarted(input, "fixes")) return { text: "Waiting for the fixes." };
  const description = `Fix what the audit found in ${paths.join(", ")}.`;
  return {
    text: "The findings are in. A fourth subagent will fix them in a checkout of its own, so the shop's files stay as they are until you merge.",
    calls: [["task", { name: "fixes", subagent_type: "demo-fix", description, mode: "async", isolation: "worktree" }]],
  };
}

/** The folders that the latest message leaves in scope: those it names, or all but those if it says to skip them. */
function scopeOf(message: string): string[] {
  const clauses = message.toLowerCase().split(/[.;!\n]|\bbut\b/);
  const named = (skipping: boolean) =>
    Object.entries(AREAS)
      .filter(([word]) =>
        clauses.some(
          (clause) => clause.includes(word) && /\b(skip|ignore|not|don.t|except|removed)\b/.test(clause) === skipping,
        ),
      )
      .map(([, folder]) => folder);
  const wanted = named(false);
  const skipped = named(true);
  if (wanted.length > 0) return wanted;
  return skipped.length > 0 ? Object.values(AREAS).filter((folder) => !skipped.includes(folder)) : [];
}

function auth(input: ScriptInput): ScriptedReply {
  const search = resultOf(input, "grep");
  if (!search)
    return {
      text: "I will find every file that touches a token, then read them one by one.",
      calls: [["grep", { pattern: "token", ignore_case: true }]],
    };

  const read = input.calls.filter(({ tool, ok }) => tool === "read_file" && ok);
  const findingsIn = ({ path, result }: ScriptInput["calls"][number]) =>
    result
      .split("\n")
      .flatMap((line) =>
        VULNERABILITIES.filter(([sign]) => line.includes(sign)).map(
          ([, finding]) => `\`${path}:${Number.parseInt(line)}\`: ${finding}.`,
        ),
      );

  const steer = messagesIn(input).at(-1);
  const asked = steer ? scopeOf(steer.body) : Object.values(AREAS);
  const scope = asked.length > 0 ? asked : [AREAS.api];
  const files = new Set(search.result.split("\n").map((line) => line.split(":")[0] ?? ""));
  const next = scope
    .flatMap((folder) => [...files].filter((file) => file.startsWith(folder)))
    .find((file) => !read.some(({ path }) => path === file));

  const how =
    asked.length > 0
      ? ""
      : `As a script I know only folder names, so I take “${headline(steer?.body ?? "", 80)}” as a cue to hurry. `;
  const changeOfCourse = steer?.fresh
    ? `**Changing course.** ${how}I will keep to \`${scope.join("` and `")}\`, and keep what I found in the ${count(read.length, "file")} so far. `
    : "";
  if (!next || isWrappingUp(input)) {
    return { text: `${changeOfCourse}I read ${count(read.length, "file")}.\n\n${bullets(read.flatMap(findingsIn))}` };
  }
  const last = read.at(-1);
  const [found] = last ? findingsIn(last) : [];
  return {
    thought:
      "The questions are the same for each file: where the token comes from, who checks it, and what an attacker gains if nobody does.",
    text: `${changeOfCourse}${found ? `Found a problem at ${found}` : last ? `\`${last.path}\` handles its token safely.` : "There are tokens in three folders."} Next is \`${next}\`, where I will follow the token from the moment it arrives to the moment it is trusted.`,
    calls: [
      ...(found ? [["report_progress", { message: found.replaceAll("`", "") }] satisfies [string, object]] : []),
      ["read_file", { path: next }],
    ],
  };
}

function sql(input: ScriptInput): ScriptedReply {
  const search = resultOf(input, "grep");
  if (!search)
    return {
      text: "I will look for queries that are built by joining strings.",
      calls: [["grep", { pattern: 'db\\.query\\(.*" \\+' }]],
    };
  const places = search.result.split("\n").map((line) => line.split(":", 2).join(":"));
  const answer = resultOf(input, "ask_parent")?.result.split("\n").slice(1).join(" ");
  if (answer === undefined && !isWrappingUp(input)) {
    const question = "reports.ts builds SQL from a string, but only staff can reach it. Should the audit include it?";
    return {
      text: `${count(places.length, "query joins", "queries join")} strings. One is a matter of policy.`,
      calls: [["ask_parent", { question, choices: ["Include it", "Leave it out"] }]],
    };
  }
  const kept = places.filter((place) => !(place.includes("reports") && /\b(out|no|skip)\b/i.test(answer ?? "")));
  return {
    text: `${answer ? `The answer was “${headline(answer, 80)}”. ` : ""}These are open to injection:\n\n${bullets(kept.map((place) => `\`${place}\``))}`,
  };
}

function dependencies(input: ScriptInput): ScriptedReply {
  const manifest = resultOf(input, "read_file");
  if (!manifest) return { text: "I will start with the manifest.", calls: [["read_file", { path: "package.json" }]] };
  const loose = [...manifest.result.matchAll(/"([\w-]+)": "(?:\*|latest)"/g)].map(
    ([, name]) => `\`package.json\` accepts any version of \`${name}\`.`,
  );
  const note = "audit/dependencies.md";
  const reread = input.calls.findIndex(({ tool, path }) => tool === "read_file" && path === note);
  const written = resultOf({ ...input, calls: input.calls.slice(reread + 1) }, "write_file");
  if (reread < 0 && written?.result.startsWith("Nothing was written") && !isWrappingUp(input))
    return { text: "An earlier audit left a note, so I will read it first.", calls: [["read_file", { path: note }]] };
  if (written || isWrappingUp(input))
    return {
      text: `${bullets(loose)}\n\n${written?.ok ? "The note is in `audit/dependencies.md`." : "I wrote no note."}`,
    };
  return {
    text: `${count(loose.length, "dependency is", "dependencies are")} not pinned. Writing a note changes the workspace, so it needs your approval.`,
    calls: [["write_file", { path: note, content: `# Dependencies\n\n${bullets(loose)}\n` }]],
  };
}

const SCRIPTS: Record<string, (input: ScriptInput) => ScriptedReply> = {
  "demo-lead": lead,
  "demo-auth": auth,
  "demo-sql": sql,
  "demo-deps": dependencies,
  "demo-fix": fix,
};

export function nextReply(input: ScriptInput): ScriptedReply {
  const script = SCRIPTS[input.agent];
  if (!script)
    return { text: "This model is a script, and can play only the demo. Choose a real model for other work." };
  const reply = script(input);
  const newMessage = script === auth || script === fix ? undefined : messagesIn(input).findLast(({ fresh }) => fresh);
  return newMessage ? { ...reply, text: `I have read “${headline(newMessage.body, 120)}”.\n\n${reply.text}` } : reply;
}
