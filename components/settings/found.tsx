import { CircleCheck, CircleMinus, RefreshCw } from "lucide-react";
import { useCan } from "@/components/data/me";
import { useReloadSetup } from "@/components/data/setup";
import { Button } from "@/components/ui/button";
import { ErrorNote } from "@/components/ui/notice";
import { Section } from "@/components/ui/section";
import type { Setup } from "@/server/core/setup";
import { McpServers } from "./mcp-servers";
import { ROW } from "./row";

const Group = ({ children }: { children: string }) => (
  <h3 className="border-b bg-side px-3 py-1.5 text-meta font-medium text-secondary">{children}</h3>
);

/** Lists the other agents and the MCP servers that Tiller found in the configuration and on the PATH. */
export function Found({ setup }: { setup: Setup }) {
  const reload = useReloadSetup();
  const again = useCan("operator") && (
    <Button look="quiet" className="-mr-2.5" disabled={reload.isPending} onClick={() => reload.mutate()}>
      <RefreshCw /> Check again
    </Button>
  );
  return (
    <Section title="Found on this machine" action={again} className="flex flex-col *:last:border-b-0">
      <ErrorNote error={reload.error} className="border-b p-3" />
      <Group>Other agents</Group>
      {setup.otherAgents.map(({ title, found, detail }) => (
        <div key={title} className={ROW}>
          {found ? <CircleCheck className="text-accent" /> : <CircleMinus className="text-muted" />}
          <span className="truncate font-medium">{title}</span>
          <span title={detail} className="truncate text-meta text-muted">
            {detail}
          </span>
        </div>
      ))}
      <Group>MCP servers</Group>
      <McpServers servers={setup.mcpServers} />
    </Section>
  );
}
