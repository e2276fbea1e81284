"use client";

import { LogOut } from "lucide-react";
import { useSignOut } from "@/components/data/commands";
import { useCan, useMe } from "@/components/data/me";
import { DiskUse } from "@/components/settings/disk-use";
import { Found } from "@/components/settings/found";
import { Notifications } from "@/components/settings/notifications";
import { Problems } from "@/components/settings/problems";
import { Rules } from "@/components/settings/rules";
import { TeamLinks } from "@/components/settings/team-links";
import { Tokens } from "@/components/settings/tokens";
import { WithSetup } from "@/components/settings/with-setup";
import { Models } from "@/components/setup/models";
import { Workspaces } from "@/components/setup/workspaces";
import { Demo } from "@/components/start/demo";
import { Button } from "@/components/ui/button";
import { ErrorNote } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Section } from "@/components/ui/section";
import type { Setup } from "@/server/core/setup";

export default function SettingsPage() {
  return <WithSetup>{(setup) => <Settings setup={setup} />}</WithSetup>;
}

function Settings({ setup }: { setup: Setup }) {
  const signOut = useSignOut();
  const owns = useCan("owner");
  const operates = useCan("operator");
  const { alone } = useMe();
  return (
    <Page
      title="Settings"
      lead={
        setup.configFileExists
          ? `The configuration is ${setup.configFile}.`
          : "There is no configuration file yet, so the defaults apply."
      }
    >
      <div className="flex flex-col gap-8">
        <Problems problems={setup.problems} />
        {!alone && <TeamLinks />}
        <Models setup={setup} />
        <Workspaces setup={setup} />
        <Found setup={setup} />
        {owns && <Rules permissions={setup.permissions} />}
        <Notifications webhooks={setup.webhooks} />
        <Tokens />
        {owns && <DiskUse />}
        {alone && <TeamLinks />}
        {setup.workspaces.map(({ path, agents }) => (
          <Section key={path} title={`Agents in ${path}`} className="divide-y">
            {agents.map(({ name, description, model, tools, source, external }) => (
              <div key={name} className="px-3 py-2 wrap-anywhere">
                <p className="flex items-baseline justify-between gap-3">
                  <span className="font-medium">{name}</span>
                  <span className="text-meta text-muted">{source}</span>
                </p>
                <p className="line-clamp-2 text-secondary">{description}</p>
                <p className="text-meta text-muted">
                  {external
                    ? "Brings its own model and tools"
                    : [model ?? "The run’s model", tools.join(", ") || "no workspace tools"].join(" · ")}
                </p>
              </div>
            ))}
          </Section>
        ))}
        {operates && <Demo title="The demo" />}
        <div>
          <Button size="form" onClick={() => signOut.mutate()}>
            <LogOut /> Sign out
          </Button>
          <ErrorNote error={signOut.error} className="mt-2" />
        </div>
      </div>
    </Page>
  );
}
