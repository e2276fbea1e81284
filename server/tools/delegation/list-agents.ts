import { z } from "zod";
import { count, defuse, headline } from "@/server/core/text";
import { startableByAgents } from "@/server/core/wording";
import { defineRunTool } from "@/server/tools/tool";
import { ResultPage } from "@/server/tools/workspace/page";

const MAX_AGENTS = 30;
const DESCRIPTION_CHARACTERS = 300;

export const listAgents = defineRunTool({
  name: "list_agents",
  description: "Finds agents by words of their names and descriptions.",
  input: z.object({ query: z.string().max(1000).optional(), offset: z.int().min(0).optional() }),
  async act({ query = "", offset = 0 }, { scope, resultBytes }) {
    const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
    const found = startableByAgents(scope.roster())
      .map(({ name, description }) => {
        const text = `${name} ${description}`.toLowerCase();
        return { name, description, score: words.filter((word) => text.includes(word)).length };
      })
      .filter(({ score }) => score > 0 || words.length === 0)
      .toSorted((a, b) => b.score - a.score);
    if (found.length === 0) return "No agent has any of those words. Leave out query to list them all.";
    if (offset >= found.length) return `That finds only ${count(found.length, "agent")}.`;

    const page = new ResultPage(resultBytes);
    for (const { name, description } of found.slice(offset, offset + MAX_AGENTS))
      if (!page.add(`- ${name}: ${defuse(headline(description, DESCRIPTION_CHARACTERS))}`)) break;
    const next = offset + page.rows.length;
    return page.text(next < found.length && `there are ${found.length} agents. Read on with offset ${next}.`);
  },
});
