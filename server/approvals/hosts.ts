import type { HostRequest, HostsPort } from "@/server/core/ports";
import { refuse, type Result } from "@/server/core/refusal";

export class Hosts implements HostsPort {
  async reach({ host }: HostRequest): Promise<Result<string[]>> {
    return refuse("forbidden", `Nobody has allowed ${host}.`);
  }
}
