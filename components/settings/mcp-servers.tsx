import { CircleAlert, CircleCheck, Plug } from "lucide-react";
import { useMcpAction, useMcpReturn, useMcpSignIns } from "@/components/data/mcp-servers";
import { useCan } from "@/components/data/me";
import { Button } from "@/components/ui/button";
import { plain } from "@/components/ui/format";
import { ErrorNote } from "@/components/ui/notice";
import type { McpSignIn } from "@/server/core/mcp-sign-ins";
import type { Setup } from "@/server/core/setup";
import { count } from "@/server/core/text";
import { ROW } from "./row";

type Server = Setup["mcpServers"][number];

const STATES = {
  signed_out: { icon: <Plug className="text-muted" />, words: null },
  needed: { icon: <CircleAlert className="text-amber" />, words: "Needs a sign-in" },
  lapsed: { icon: <CircleAlert className="text-amber" />, words: "Its sign-in has lapsed" },
  signed_in: { icon: <CircleCheck className="text-accent" />, words: "Signed in" },
};

const reveal = (element: HTMLElement | null) => element?.scrollIntoView({ block: "center" });

export function McpServers({ servers }: { servers: Server[] }) {
  const signIns = useMcpSignIns(servers.length > 0);
  const returned = useMcpReturn();
  const justSignedIn = signIns.data?.find(
    ({ server, state }) => server === returned.data?.server && state === "signed_in",
  );
  return (
    <>
      {servers.map((server) => (
        // A test is forgotten once the server's settings change.
        <McpRow
          key={`${server.name} ${server.revision}`}
          {...server}
          signIn={signIns.data?.find((each) => each.server === server.name)}
        />
      ))}
      {servers.length === 0 && (
        <p className="border-b px-3 py-2.5 text-meta text-muted">
          None. Add them in <code>tiller.yaml</code>.
        </p>
      )}
      {(returned.isPending || justSignedIn) && (
        <output ref={reveal} className="border-b px-3 py-2 text-meta text-secondary">
          {justSignedIn
            ? `Signed in to ${justSignedIn.server}. Every task that has its tools now uses that account.`
            : "Finishing the sign-in…"}
        </output>
      )}
      {returned.error && (
        <div ref={reveal}>
          {/* As a plain error it stays when the page becomes live, which does not mend a sign-in that failed. */}
          <ErrorNote
            error={new Error(returned.error.message)}
            className="border-b px-3 py-2"
            onDismiss={returned.reset}
          />
        </div>
      )}
      <ErrorNote error={signIns.error} className="border-b px-3 py-2" />
    </>
  );
}

/** `signIn` is undefined for a server that takes none. */
function McpRow({ name, source, signIn }: Server & { signIn: McpSignIn | undefined }) {
  const { mutate, data, error, isPending } = useMcpAction(name);
  const owns = useCan("owner");
  const { icon, words } = STATES[signIn?.state ?? "signed_out"];
  const isSignedIn = signIn?.state === "signed_in";
  const state = isSignedIn && signIn.by ? `${words} by ${plain(signIn.by)}` : words;
  return (
    <div className={ROW}>
      {icon}
      <span title={name} className="truncate font-medium">
        {name}
      </span>
      <div className="min-w-0 py-1 text-meta text-muted">
        <p title={data?.tools?.join(", ")} className="truncate">
          {data?.tools ? `Connected, ${count(data.tools.length, "tool")}` : source}
        </p>
        {state && <p className="wrap-anywhere text-secondary">{state}</p>}
      </div>
      {owns && (
        <div className="flex">
          {signIn && signIn.state !== "signed_out" && (
            <Button
              look="link"
              aria-label={isSignedIn ? `Sign out of ${name}` : `Sign in to ${name}`}
              busy={isPending}
              onClick={() => mutate(isSignedIn ? "signOut" : "signIn")}
            >
              {isSignedIn ? "Sign out" : "Sign in"}
            </Button>
          )}
          <Button look="link" aria-label={`Test ${name}`} busy={isPending} onClick={() => mutate("test")}>
            Test
          </Button>
        </div>
      )}
      <ErrorNote error={error} className="col-span-full pr-2 pb-2" />
    </div>
  );
}
