import { hash } from "node:crypto";
import { z } from "zod";
import { isTooDeep } from "@/server/core/nesting";
import type { ToolSpec } from "@/server/core/vocabulary";

const LONGEST_NAME = 64;

/**
 * A tool of an MCP server. `name` is what the model is offered: `plainName`, with a digest added if another tool has
 * the same one. `remoteName` is what the server calls it.
 */
export type ListedTool = ToolSpec & { plainName: string; remoteName: string; isReadOnly: boolean };

const RemoteTool = z.object({
  name: z.string().min(1),
  description: z.string().catch(""),
  inputSchema: z
    .record(z.string(), z.unknown())
    .catch({ properties: {} })
    .refine((schema) => !isTooDeep(schema))
    .transform((schema) => ({ ...schema, type: "object" })),
  annotations: z.object({ readOnlyHint: z.boolean() }).catch({ readOnlyHint: false }),
});

/** An MCP server's tools as a model is offered them. An invalid entry is left out, and the rest are kept. */
export function readTools(server: string, listed: unknown[]): ListedTool[] {
  const readable = listed.flatMap((entry) => RemoteTool.safeParse(entry).data ?? []);
  const tools = [...new Map(readable.map((tool) => [`${server}__${tool.name}`, tool]))];
  const namesakes = Map.groupBy(tools, ([whole]) => plainNameOf(whole));
  return tools.map(([whole, { name: remoteName, annotations, ...tool }]) => {
    const plainName = plainNameOf(whole);
    const isShared = plainName !== whole && namesakes.get(plainName)?.length !== 1;
    return {
      ...tool,
      name: isShared ? withDigest(whole) : plainName,
      plainName,
      remoteName,
      isReadOnly: annotations.readOnlyHint,
    };
  });
}

const cleaned = (name: string): string => name.replaceAll(/[^\w-]/g, "_");

/** `SERVER__TOOL`, within what every provider accepts as a name. */
const plainNameOf = (whole: string): string => (whole.length <= LONGEST_NAME ? cleaned(whole) : withDigest(whole));

const withDigest = (whole: string): string =>
  `${cleaned(whole).slice(0, LONGEST_NAME - 7)}_${hash("sha256", whole).slice(0, 6)}`;
