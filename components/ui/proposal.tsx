import { Maximize2 } from "lucide-react";
import { useState } from "react";
import type { Proposal } from "@/server/core/questions";
import { Button } from "./button";
import { Code, Diff, GitPatch } from "./code";
import { Dialog } from "./dialog";
import { withInvisiblesShown } from "./format";

/** Exactly what a call would do, with nothing hidden. */
export function ProposalDetail({ proposal }: { proposal: Proposal }) {
  const detail = withInvisiblesShown(proposal.detail);
  if (proposal.format !== "diff") return <Code>{detail}</Code>;
  return proposal.tool === "merge_subagent" && !proposal.external ? (
    <MergeProposal detail={detail} />
  ) : (
    <Diff>{detail}</Diff>
  );
}

/** The detail is one line of heading, and then a patch. The heading ends with a version, which only the server needs. */
function MergeProposal({ detail }: { detail: string }) {
  const [enlarged, setEnlarged] = useState(false);
  const [firstLine = ""] = detail.split("\n", 1);
  const heading = firstLine.replace(/ \(version \S+\)$/, "");
  const patch = detail.slice(firstLine.length + 1);
  return (
    <div>
      <div className="flex items-center gap-2 bg-side py-1 pr-1 pl-3">
        <p className="mr-auto font-medium wrap-anywhere">{heading}</p>
        <Button
          look="quiet"
          size="small"
          aria-label="Enlarge the diff"
          title="Enlarge the diff"
          onClick={() => setEnlarged(true)}
        >
          <Maximize2 />
        </Button>
      </div>
      <GitPatch className="max-h-80">{patch}</GitPatch>
      {enlarged && (
        <Dialog wide title={heading} onClose={() => setEnlarged(false)}>
          <GitPatch className="max-h-[55vh]! rounded-md border">{patch}</GitPatch>
          <Button size="form" className="mt-3 ml-auto flex!" onClick={() => setEnlarged(false)}>
            Close
          </Button>
        </Dialog>
      )}
    </div>
  );
}
