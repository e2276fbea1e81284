"use client";

import { ChevronRight } from "lucide-react";
import { useEffect, useState } from "react";
import { isSignedIn, oidcFault, signIn, startOidc } from "@/components/data/sign-in";
import { Button } from "@/components/ui/button";
import { EmailInput, Form, Input } from "@/components/ui/form";
import { ErrorNote } from "@/components/ui/notice";
import type { Login, SignInWays } from "@/server/core/team";
import { AuthLayout } from "./auth-layout";

function nextPage(): URL {
  const next = URL.parse(new URLSearchParams(location.search).get("next") ?? "/", location.origin);
  return next?.origin === location.origin ? next : new URL("/", location.origin);
}

const enter = (login: Login): Promise<void> => signIn(login).then(() => location.replace(nextPage()));

/** Takes a token, or a whole link with whatever was copied around it. The server mends a token that was wrapped. */
async function enterPasted(text: string): Promise<void> {
  const [, address = "", token = text] = /(https?:\/\/[^#]*)#(.*)/s.exec(text) ?? [];
  if (address.replaceAll(/\s/g, "").endsWith("/join")) location.assign(`/join#${token}`);
  else await enter({ token });
}

export function SignIn({ ways }: { ways: SignInWays }) {
  const [error, setError] = useState<Error>();

  useEffect(() => {
    // The token is in the link's fragment, which browsers never send or log.
    const followLink = () => {
      const token = location.hash.slice(1);
      if (!token) return setError(oidcFault());
      history.replaceState(null, "", location.pathname + location.search);
      // A browser that is signed in already has no need of a fresh link.
      enter({ token }).catch(async (refusal: Error) =>
        (await isSignedIn()) ? location.replace("/") : setError(refusal),
      );
    };
    followLink();
    addEventListener("hashchange", followLink);
    return () => removeEventListener("hashchange", followLink);
  }, []);

  const hasAccounts = ways.password || ways.oidc !== null;
  const byToken = (
    <Form onValues={(value) => void enterPasted(value("token")).catch(setError)}>
      <p className="text-secondary">
        Open the link that Tiller printed when it started, or paste it here. The value of{" "}
        <code className="text-code">TILLER_TOKEN</code> works too.
      </p>
      <input aria-label="Link or token" name="token" type="password" required className="field" />
      {!hasAccounts && <ErrorNote error={error} />}
      <Button type="submit" look={hasAccounts ? "plain" : "primary"} size="form">
        {hasAccounts ? "Use it" : "Sign in"}
      </Button>
    </Form>
  );
  if (!hasAccounts) return <AuthLayout title="Sign in">{byToken}</AuthLayout>;

  return (
    <AuthLayout title="Sign in">
      <ErrorNote error={error} />
      {ways.password && (
        <Form onValues={(value) => void enter({ email: value("email"), password: value("password") }).catch(setError)}>
          <EmailInput />
          <Input label="Password" name="password" type="password" autoComplete="current-password" />
          <Button type="submit" look="primary" size="form">
            Sign in
          </Button>
        </Form>
      )}
      {ways.oidc && (
        <Button
          size="form"
          look={ways.password ? "plain" : "primary"}
          onClick={() => void startOidc({ next: nextPage().pathname }).catch(setError)}
        >
          Sign in with {ways.oidc}
        </Button>
      )}
      <p className="text-meta text-muted">For an account or a new password, ask an owner for a link.</p>
      <details className="group border-t pt-3">
        <summary className="flex w-fit items-center gap-1 text-meta font-medium text-secondary group-open:mb-3">
          <ChevronRight className="size-3! group-open:rotate-90" /> I run this server
        </summary>
        {byToken}
      </details>
    </AuthLayout>
  );
}
