import { codex } from "@/test/support/agents/codex";
import { realAgentTests } from "@/test/support/agents/suite";

realAgentTests(codex);
