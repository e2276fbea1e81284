"use client";

import { useState } from "react";
import { useMe } from "@/components/data/me";
import { oidcFault } from "@/components/data/sign-in";
import { useAccount } from "@/components/data/team";
import { Button } from "@/components/ui/button";
import { EmailInput, Form, Input, NameInput, NewPasswordInput } from "@/components/ui/form";
import { ErrorNote } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { describeRole } from "@/components/ui/roles";
import { Section } from "@/components/ui/section";
import { BUILT_IN_OWNER } from "@/server/core/team";

const FORM = "grid gap-3 p-4 @md:grid-cols-2";

type Saving = { isPending: boolean; isSuccess: boolean; error: Error | null };

function Submit({ saving, note, children }: { saving: Saving; note: string; children: string }) {
  return (
    <div className="col-span-full flex items-center justify-between gap-3">
      <ErrorNote error={saving.error} />
      {!saving.error && <output className="text-meta text-muted">{saving.isSuccess ? "Saved." : note}</output>}
      <Button type="submit" size="form" disabled={saving.isPending}>
        {children}
      </Button>
    </div>
  );
}

export default function AccountPage() {
  const { name, email, role, hasPassword, oidc } = useMe();
  const { profile, password, link } = useAccount();
  const [fault] = useState(oidcFault);
  return (
    <Page title="Account" lead={`You are ${describeRole(role)}.`}>
      <div className="flex flex-col gap-8">
        <Section title="Name and email">
          <Form className={FORM} onValues={(value) => profile.mutate({ name: value("name"), email: value("email") })}>
            <NameInput initially={name} />
            <EmailInput initially={email === BUILT_IN_OWNER.email ? "" : email} />
            <Submit saving={profile} note="People and agents see this name on what you send.">
              Save
            </Submit>
          </Form>
        </Section>
        <Section title="Password">
          <Form
            className={FORM}
            onValues={(value, form) =>
              password.mutate(
                { current: value("current"), password: value("password") },
                { onSuccess: () => form.reset() },
              )
            }
          >
            {hasPassword && (
              <Input label="Present password" name="current" type="password" autoComplete="current-password" />
            )}
            <NewPasswordInput />
            <Submit
              saving={password}
              note={hasPassword ? "A change signs you out everywhere else." : "You have none yet."}
            >
              {hasPassword ? "Change it" : "Set it"}
            </Submit>
          </Form>
        </Section>
        {oidc && (
          <Section title="Single sign-on" className="flex flex-col gap-2 px-4 py-3">
            <div className="flex items-center justify-between gap-3">
              {oidc.linked ? `You can sign in with ${oidc.name}.` : `Link this account to sign in with ${oidc.name}.`}
              {!oidc.linked && <Button onClick={() => link.mutate()}>Link it</Button>}
            </div>
            <ErrorNote error={link.error ?? fault} />
          </Section>
        )}
      </div>
    </Page>
  );
}
