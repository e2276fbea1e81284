import { gptmeAcp } from "@/test/support/agents/gptme-acp";
import { realAgentTests } from "@/test/support/agents/suite";

realAgentTests(gptmeAcp);
