import { Copyable } from "@/components/ui/copy";
import type { TokenScope } from "@/server/core/team";

const exportsFor = (url: string, token: string): string => `export TILLER_URL='${url}'\nexport TILLER_TOKEN=${token}`;

const curl = (path: string): string =>
  `curl -sSg "$TILLER_URL/api${path}" \\\n  -H "Authorization: Bearer $TILLER_TOKEN"`;

/** The least that an agent can do over the attach protocol: register a task, and report its result. */
const TRIAL_AGENT = `id=hello-$(date +%s)-$$
${curl("/attach/tasks")} \\
  -d '{"id": "'$id'", "stream": "1", "agent": "shell", "prompt": "Say hello"}'
${curl("/attach/tasks/$id/reports")} \\
  -d '{"stream": "1", "number": 1,
       "reports": [{"type": "done", "result": "Hello"}]}'`;

type Snippet = { name: string; lead: string; text: string };

function snippetsFor(scope: TokenScope, url: string, token: string): Snippet[] {
  switch (scope) {
    case "api":
      return [
        {
          name: "the example",
          lead: "In a shell, this lists the tasks:",
          text: `${exportsFor(url, token)}\n${curl("/tasks")}`,
        },
      ];
    case "attach":
      return [
        {
          name: "the variables",
          lead: "Set these where your agent runs. Tiller’s TypeScript and Python clients read them:",
          text: exportsFor(url, token),
        },
        {
          name: "the trial",
          lead: "To try them, run this in the same shell. “Say hello” appears in Runs:",
          text: TRIAL_AGENT,
        },
      ];
    case "mcp":
      return [
        {
          name: "the command",
          lead: "This adds Tiller to Claude Code. Any other MCP client takes the same address and header:",
          text: `claude mcp add --transport http tiller '${url}/mcp' --header "Authorization: Bearer ${token}"`,
        },
      ];
  }
}

/** A token that has just been made, and how to use it. */
export function NewToken({ scope, token }: { scope: TokenScope; token: string }) {
  return (
    <div className="flex w-full flex-col gap-1.5 rounded-md bg-accent-tint p-3 text-meta text-secondary">
      <output>Copy it now. It is not shown again.</output>
      <Copyable name="the token" text={token} />
      {snippetsFor(scope, location.origin, token).map(({ name, lead, text }) => (
        <div key={name} className="mt-1.5 flex flex-col gap-1.5">
          <p>{lead}</p>
          <Copyable name={name} text={text} />
        </div>
      ))}
    </div>
  );
}
