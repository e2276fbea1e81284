import type { Asked } from "./questions";
import type { Approvals } from "./vocabulary";

/** Each mode's name and meaning for people, and what a model is told of it. */
export const APPROVAL_MODES: Record<Approvals, { label: string; summary: string; forModel: string }> = {
  auto: {
    label: "Auto",
    summary: "Changes files and runs commands in the sandbox. It asks before anything leaves the sandbox.",
    forModel: "File changes and sandboxed commands run without approval.",
  },
  ask: {
    label: "Ask",
    summary: "Reads freely. It asks before each change or command that no rule allows.",
    forModel: "Reading is free. A change or another command waits for a person, unless a rule allows it.",
  },
  read_only: {
    label: "Read only",
    summary: "Reads, and runs commands that cannot write. Only an MCP tool that you allow can change anything.",
    forModel: "Sandboxed commands need no approval, but nothing can write the workspace. Report what you would change.",
  },
};

/** What a person is told when they choose `auto` for a task that has no checkout. */
export const AUTO_IN_SHARED_FOLDER =
  "It works in your own folder. A rewind restores the files that git tracks or would track, but not ignored ones or those over 10 MiB.";

/** The `tool` of an approval that is about a host, and the name in a rule for one, as in `network(example.com)`. */
export const NETWORK = "network";

export const cannotBeReadOnly = (agent: string): string =>
  `${agent} runs outside Tiller's sandbox, so Tiller cannot keep it from changing files. It cannot work in read_only.`;

/** The `NAME:PORT` that a question is about, if it is about a host. An external agent may have a tool of that name. */
export const hostOf = ({ proposal }: Pick<Asked, "proposal">): string | undefined =>
  proposal?.tool === NETWORK && !proposal.external ? proposal.subject : undefined;

/** What a model reads in place of a result, for each way in which a call is refused without a question. */
export const REFUSED_BECAUSE = {
  denied: "the operator's rules deny this call.",
  changes: "this task is read-only, and the call could change something. Say in your result what you would change.",
};
