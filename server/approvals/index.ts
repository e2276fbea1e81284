import type { Logger } from "pino";
import type { Settings } from "@/server/config/settings";
import type { Bus } from "@/server/live/bus";
import type { Ledger } from "@/server/tasks/ledger";
import { Hosts } from "./hosts";
import { RuleBook } from "./rule-book";
import { Settler } from "./settler";

type Deps = { ledger: Ledger; bus: Bus; settings: Settings; log: Logger };

export function buildApprovals(deps: Deps, builtInRules: (workspace: string) => string[]) {
  const rules = new RuleBook(deps.settings, deps.ledger, builtInRules);
  return { rules, hosts: new Hosts({ ...deps, rules }), settler: new Settler({ ...deps, rules }) };
}
