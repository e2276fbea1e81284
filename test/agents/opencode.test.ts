import { opencode } from "@/test/support/agents/opencode";
import { realAgentTests } from "@/test/support/agents/suite";

realAgentTests(opencode);
