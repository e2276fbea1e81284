import { CircleCheck, CircleMinus, RefreshCw } from "lucide-react";
import Link from "next/link";
import { useState } from "react";
import { useCan } from "@/components/data/me";
import { useProviderCheck, useReloadSetup } from "@/components/data/setup";
import { Button } from "@/components/ui/button";
import { ErrorNote } from "@/components/ui/notice";
import { Section } from "@/components/ui/section";
import type { Setup } from "@/server/core/setup";
import { count } from "@/server/core/text";
import { McpServers } from "./mcp-servers";
import { ROW } from "./row";

const TITLES: Record<string, string> = {
  anthropic: "Anthropic",
  openai: "OpenAI",
  google: "Google",
  openrouter: "OpenRouter",
  groq: "Groq",
  mistral: "Mistral",
  ollama: "Ollama",
};

const Group = ({ children }: { children: string }) => (
  <h3 className="border-b bg-side px-3 py-1.5 text-meta font-medium text-secondary">{children}</h3>
);

/** Lists what Tiller found in the configuration, the environment and the PATH. */
export function Found({ setup }: { setup: Setup }) {
  const reload = useReloadSetup();
  const broken = setup.problems.filter((problem) => problem.broken).length;
  const again = useCan("operator") && (
    <Button look="quiet" className="-mr-2.5" disabled={reload.isPending} onClick={() => reload.mutate()}>
      <RefreshCw /> Check again
    </Button>
  );
  return (
    <Section title="Found on this machine" action={again} className="flex flex-col">
      <ErrorNote error={reload.error} className="border-b p-3" />
      {broken > 0 && (
        <Link href="/settings" className="border-b bg-red-tint px-3 py-2 text-meta text-red underline">
          {count(broken, "file")} could not be loaded. Settings says why.
        </Link>
      )}
      <Group>Model providers</Group>
      {setup.providers.map((provider) => (
        <ProviderRow key={provider.name} provider={provider} envFile={setup.envFile} />
      ))}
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
      <p className="mt-auto px-3 py-2.5 text-meta text-muted">
        Keys stay on this server and are never shown here. Tiller connects to a provider only when you test it or start
        a task.
      </p>
    </Section>
  );
}

function ProviderRow({ provider, envFile }: { provider: Setup["providers"][number]; envFile: string }) {
  const { name, ready, source, keyVariable } = provider;
  const check = useProviderCheck(name);
  const [explaining, setExplaining] = useState(false);
  const operates = useCan("operator");
  const title = TITLES[name] ?? name;
  return (
    <div className={ROW}>
      {ready ? <CircleCheck className="text-accent" /> : <CircleMinus className="text-muted" />}
      <span className="truncate font-medium">{title}</span>
      <span className="truncate text-meta text-muted">
        {check.data ? `Connected, ${count(check.data.length, "model")}` : ready ? source : "No key found"}
      </span>
      {!operates ? (
        <span />
      ) : ready ? (
        <Button look="link" aria-label={`Test ${title}`} disabled={check.isPending} onClick={() => check.mutate()}>
          Test
        </Button>
      ) : (
        <Button
          look="link"
          aria-label={`Add a key for ${title}`}
          aria-expanded={explaining}
          onClick={() => setExplaining(!explaining)}
        >
          Add a key
        </Button>
      )}
      <ErrorNote error={check.error} className="col-span-full pr-2 pb-2" />
      {explaining && !ready && (
        <p className="col-span-full pr-2 pb-2 pl-5.5 text-meta wrap-anywhere text-secondary">
          Put the line <code>{keyVariable}=your-key</code> in <code>{envFile}</code>, then choose “Check again”.
        </p>
      )}
    </div>
  );
}
