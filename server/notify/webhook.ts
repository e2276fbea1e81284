import { Webhook as Signer } from "standardwebhooks";
import type { Webhook } from "@/server/config/schema";
import type { Alert, AlertRequest } from "./alerts";

/** In Slack, these three would let an agent's text mention people and forge links. */
const forSlack = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** A header carries only ASCII, so ntfy takes a title as an RFC 2047 word. */
const encodedWord = (text: string): string => `=?UTF-8?B?${Buffer.from(text).toString("base64")}?=`;

/** The request for one webhook, signed by the Standard Webhooks specification. */
export function webhookRequest({ url, secret, format }: Webhook, alert: Alert, link: string): AlertRequest {
  const { title, body: detail } = alert;
  const { body, headers }: Pick<AlertRequest, "headers"> & { body: string } =
    format === "ntfy"
      ? {
          body: detail || title,
          headers: { "content-type": "text/plain; charset=utf-8", title: encodedWord(title), click: link },
        }
      : {
          body: JSON.stringify({
            ...alert,
            url: link,
            text: `${forSlack(`${title}\n${detail}`)}\n${link}`,
            unfurl_links: false,
            unfurl_media: false,
          }),
          headers: { "content-type": "application/json" },
        };
  const now = new Date();
  const signer = secret.startsWith("whsec_") ? new Signer(secret) : new Signer(Buffer.from(secret), { format: "raw" });
  const signed = {
    "webhook-id": alert.id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": signer.sign(alert.id, now, body),
  };
  return { url, body, headers: { ...headers, ...signed } };
}
