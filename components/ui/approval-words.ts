import { Lock, ShieldCheck, ShieldQuestion } from "lucide-react";
import { APPROVAL_MODES, AUTO_IN_SHARED_FOLDER } from "@/server/core/approvals";
import type { Approvals } from "@/server/core/vocabulary";

export const MODE_ICONS = { ask: ShieldQuestion, auto: ShieldCheck, read_only: Lock };

const WITH_NO_SANDBOX: Record<Approvals, string> = {
  auto: "Changes files without asking. The sandbox does not work here, so it asks before every command.",
  ask: "Reads files freely, and asks before each change that no rule allows. The sandbox does not work here, so it asks before every command.",
  read_only: "Reads files, and changes nothing. The sandbox does not work here, so it runs no commands.",
};

/** What a task does without asking in a mode, on this machine. */
export const summaryOfMode = (mode: Approvals, hasNoSandbox: boolean): string =>
  hasNoSandbox ? WITH_NO_SANDBOX[mode] : APPROVAL_MODES[mode].summary;

/** What a person should know before they choose a mode, if anything. */
export const cautionAbout = (mode: Approvals, inCheckout: boolean): string | undefined =>
  mode === "auto" && !inCheckout ? AUTO_IN_SHARED_FOLDER : undefined;
