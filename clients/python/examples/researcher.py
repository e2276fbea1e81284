"""A lead that sends a searcher through this folder in the background. Both show in Tiller, and both can be steered.

pip install "tiller-client[subagents]" "pydantic-ai-slim[openai]"
TILLER_TOKEN=... OPENAI_API_KEY=... python researcher.py openai:MODEL "Where are the tests?"
"""

import sys
from pathlib import Path
from typing import Self

from pydantic_ai import Agent, FunctionToolset
from subagents_pydantic_ai import SubAgentCapability, SubAgentConfig

from tiller_client import Tiller


class Deps:
    """subagents-pydantic-ai asks a parent's dependencies for its child's."""

    def clone_for_subagent(self, max_depth: int = 0) -> Self:
        return self


def find_files(word: str) -> list[str]:
    """List up to 100 files whose path contains the word."""
    return [str(path) for path in sorted(Path().rglob("*")) if word in str(path)][:100]


model, prompt = sys.argv[1:]
searcher = SubAgentConfig(
    name="searcher",
    description="Finds files",
    instructions="Report each match with its path.",
    toolsets=[FunctionToolset([find_files])],
)
lead = Agent(
    model,
    name="lead",
    deps_type=Deps,
    instructions="Start the searcher in the background, wait for it, and sum up what it found.",
    capabilities=[SubAgentCapability(subagents=[searcher], default_model=model), Tiller()],
)
print(lead.run_sync(prompt, deps=Deps()).output)
