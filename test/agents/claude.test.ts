import { claude } from "@/test/support/agents/claude";
import { realAgentTests } from "@/test/support/agents/suite";

realAgentTests(claude);
