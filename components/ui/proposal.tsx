import type { Proposal } from "@/server/core/vocabulary";
import { Code, Diff } from "./code";
import { withInvisiblesShown } from "./format";

/** Exactly what a call would do, with nothing hidden. */
export function ProposalDetail({ proposal }: { proposal: Proposal }) {
  const detail = withInvisiblesShown(proposal.detail);
  return proposal.format === "diff" ? <Diff>{detail}</Diff> : <Code>{detail}</Code>;
}
