"use client";

import { useEffect, useState } from "react";
import { describeLink, join, resetPassword, startOidc } from "@/components/data/sign-in";
import { Button, buttonClass } from "@/components/ui/button";
import { EmailInput, Form, NameInput, NewPasswordInput } from "@/components/ui/form";
import { ErrorNote, Skeleton } from "@/components/ui/notice";
import { describeRole } from "@/components/ui/roles";
import type { LinkPurpose, SignInWays } from "@/server/core/team";
import { AuthLayout } from "./auth-layout";

/** Where an invitation or a reset link leads. Opening one does not use it up. */
export function Join({ ways }: { ways: SignInWays }) {
  const [link, setLink] = useState<LinkPurpose & { token: string }>();
  const [error, setError] = useState<Error>();
  const [busy, setBusy] = useState(false);

  useEffect(() => {
    const token = location.hash.slice(1);
    const reload = () => location.reload();
    describeLink(token).then((purpose) => setLink({ ...purpose, token }), setError);
    addEventListener("hashchange", reload);
    return () => removeEventListener("hashchange", reload);
  }, []);

  function enter(entering: Promise<unknown>): void {
    setBusy(true);
    entering.then(
      () => location.replace("/"),
      (refusal: Error) => {
        setError(refusal);
        setBusy(false);
      },
    );
  }

  if (!link)
    return (
      <AuthLayout title={error ? "This link does not work" : "One moment"}>
        {error ? <ErrorNote error={error} /> : <Skeleton label="Checking the link" />}
        <a href="/login" className={buttonClass({ size: "form" })}>
          Sign in instead
        </a>
      </AuthLayout>
    );

  const { token, role, email } = link;
  const end = (
    <>
      <NewPasswordInput />
      <ErrorNote error={error} />
      <Button type="submit" look="primary" size="form" disabled={busy}>
        {role ? "Join" : "Set it, and sign in"}
      </Button>
    </>
  );
  if (!role)
    return (
      <AuthLayout title="Set a new password">
        <p className="wrap-anywhere text-secondary">This is for {email}, and signs that account out everywhere else.</p>
        <Form onValues={(value) => enter(resetPassword({ token, password: value("password") }))}>{end}</Form>
      </AuthLayout>
    );
  return (
    <AuthLayout title="Join the team">
      <p className="text-secondary">You are invited as {describeRole(role)}.</p>
      <Form
        onValues={(value) =>
          enter(join({ token, name: value("name"), email: value("email"), password: value("password") }))
        }
      >
        <NameInput />
        <EmailInput />
        {end}
      </Form>
      {ways.oidc && (
        <Button size="form" onClick={() => void startOidc({ invitation: token }).catch(setError)}>
          Join with {ways.oidc}
        </Button>
      )}
    </AuthLayout>
  );
}
