import { gemini } from "@/test/support/agents/gemini";
import { realAgentTests } from "@/test/support/agents/suite";

realAgentTests(gemini);
