import { accept } from "@/server/core/refusal";
import { dayOf, Spend, SpendQuery } from "@/server/core/spend";
import type { Store } from "@/server/store/store";
import type { DailyLimit } from "@/server/tasks/daily-limit";
import { route } from "./route";

export type SpendDeps = { store: Store; dailyLimit: DailyLimit };

export const spendRoutes = ({ store, dailyLimit }: SpendDeps) => [
  route(
    "GET /spend",
    ["viewer", "runs"],
    { doc: ["getSpend", "Get what was spent on each of the last days"], query: SpendQuery, reply: Spend },
    async ({ member, query }) => {
      const now = Date.now();
      const days = Array.from({ length: query.days }, (_, daysBefore) => dayOf(now, daysBefore)).toReversed();
      return accept({
        items: await store.spend.items(member, query.by, dayOf(now, query.days - 1), dayOf(now)),
        days,
        dailyLimitUsd: (await dailyLimit.gaugeFor(member))?.value ?? null,
      });
    },
  ),
];
