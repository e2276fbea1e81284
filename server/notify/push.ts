import { generateRequestDetails, generateVAPIDKeys, type VapidKeys } from "web-push";
import type { Settings } from "@/server/config/settings";
import type { Nothing, PushSubscription } from "@/server/core/inputs";
import { accept, refuse, type Result } from "@/server/core/refusal";
import type { Subscriptions } from "@/server/store/subscriptions";
import type { Alert, AlertRequest } from "./alerts";

/** The push services of Chrome, Firefox, Safari and Edge. A request must not be able to aim the server anywhere else. */
const PUSH_SERVICES =
  /^https:\/\/(fcm\.googleapis\.com|[\w.-]+\.(push\.services\.mozilla\.com|push\.apple\.com|notify\.windows\.com))$/;

const DAY_SECONDS = 24 * 3600;

/** Web Push to the browsers that have asked for it. */
export class Push {
  private readonly keys: VapidKeys;

  static readonly newKeys = (): string => JSON.stringify(generateVAPIDKeys());

  constructor(
    private readonly subscriptions: Subscriptions,
    keys: string,
    private readonly settings: Settings,
  ) {
    this.keys = JSON.parse(keys) as VapidKeys;
  }

  get publicKey(): string {
    return this.keys.publicKey;
  }

  async subscribe(account: string, subscription: PushSubscription): Promise<Result<Nothing>> {
    const { origin } = new URL(subscription.endpoint);
    if (!PUSH_SERVICES.test(origin) && !this.settings.config.pushOrigins.includes(origin)) {
      return refuse("invalid_input", `${origin} is not a known push service. Add it to push_origins in tiller.yaml.`);
    }
    await this.subscriptions.save(account, subscription);
    return accept({});
  }

  async unsubscribe(account: string, endpoint: string): Promise<Result<Nothing>> {
    await this.subscriptions.remove(endpoint, account);
    return accept({});
  }

  /** The subscribed browsers of the people who may see the alert's task, each with a way to build its request. */
  async recipients(
    alert: Alert,
    path: string,
    privateTo: string | null,
  ): Promise<{ url: string; build: () => AlertRequest }[]> {
    const { publicUrl } = this.settings.config;
    // Apple's service refuses a contact address on localhost.
    const subject = publicUrl?.protocol === "https:" ? publicUrl.origin : "mailto:tiller@example.com";
    const options = { vapidDetails: { subject, ...this.keys }, TTL: DAY_SECONDS, urgency: "high" as const };
    return (await this.subscriptions.seeing(privateTo)).map((subscription) => ({
      url: subscription.endpoint,
      build: () => {
        const { endpoint, headers, body } = generateRequestDetails(
          subscription,
          JSON.stringify({ ...alert, path }),
          options,
        );
        return {
          url: endpoint,
          headers,
          body: new Uint8Array(body),
          onGone: () => this.subscriptions.remove(endpoint),
        };
      },
    }));
  }
}
