"""The program that test/integration/python.test.ts and the benchmark drive.

Each line of input starts a run of its one agent, beside those that are going. Each line of output is a run's outcome.
"""

import asyncio
import json
import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import httpx2
from pydantic import BaseModel
from pydantic_ai import Agent, FunctionToolset, ModelMessagesTypeAdapter, RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from subagents_pydantic_ai import SubAgentCapability, SubAgentConfig

from tiller_client import Tiller


class Deps:
    def clone_for_subagent(self, max_depth: int = 0) -> Self:
        return self


class Findings(BaseModel):
    count: int


def new_model() -> OpenAIChatModel:
    provider = OpenAIProvider()
    provider.client.max_retries = 0
    return OpenAIChatModel("scripted", provider=provider)


model = new_model()
tools = FunctionToolset[Any]()


@tools.tool_plain
async def lab__work(gate: str) -> Any:
    """Waits at one of the lab's gates."""
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "work", "arguments": {"gate": gate}}}
    async with httpx2.AsyncClient(timeout=None, verify=False) as http:
        accept = {"accept": "application/json, text/event-stream"}
        reply = await http.post(os.environ["LAB_URL"], json=call, headers=accept)
    return reply.json()["result"]["content"][0]["text"]


@tools.tool_plain
def report_progress(message: str) -> str:
    return message


@tools.tool_plain
def odd_values() -> object:
    return {"bytes": b"\xff\x00", "nan": float("nan"), "long": "\U0001f600" * 3_000_000}


@tools.tool_plain
async def consult(prompt: str) -> str:
    return (await Agent(model, name="consultant", capabilities=[Tiller()]).run(prompt)).output


subagents = [
    SubAgentConfig(name="searcher", description="Finds", instructions="Find.", toolsets=[tools], retry_initial_delay=0),
    SubAgentConfig(
        name="prebuilt", description="Has its own", instructions="", agent=Agent(model, capabilities=[Tiller()])
    ),
]
agent = Agent(
    model,
    name="lead",
    deps_type=Deps,
    toolsets=[tools],
    capabilities=[SubAgentCapability(subagents=subagents, default_model=model)],
)


@dataclass
class SaveHistory(AbstractCapability[Any]):
    path: Path

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        self.path.write_bytes(ModelMessagesTypeAdapter.dump_json(request_context.messages))
        return request_context


async def ignore_events(ctx: RunContext[Any], events: Any) -> None:
    async for _ in events:
        pass


async def run(prompt: str, way: str = "run", history: str | None = None, **tiller: Any) -> object:
    options: dict[str, Any] = {"deps": Deps(), "capabilities": [Tiller(**tiller)]}
    if history:
        options["capabilities"].append(SaveHistory(Path(history)))
    match way:
        case "run":
            return (await agent.run(prompt, **options)).output
        case "unattached":
            return (await agent.run(prompt, deps=Deps(), event_stream_handler=ignore_events)).output
        case "restored":
            saved = ModelMessagesTypeAdapter.validate_json(await asyncio.to_thread(Path(history or "").read_bytes))
            return (await agent.run(message_history=saved, **options)).output
        case "structured":
            return (await agent.run(prompt, output_type=Findings, **options)).output.count
        case "run_sync":
            return (await asyncio.to_thread(lambda: agent.run_sync(prompt, model=new_model(), **options))).output
        case "run_stream":
            async with agent.run_stream(prompt, **options) as stream:
                return await stream.get_output()
        case "iter":
            async with agent.iter(prompt, **options) as steps:
                async for node in steps:
                    if Agent.is_model_request_node(node):
                        async with node.stream(steps.ctx) as events:
                            async for _ in events:
                                pass
            return steps.result and steps.result.output
    raise ValueError(way)


async def serve(order: dict[str, Any]) -> None:
    began = time.monotonic()
    try:
        outcome = {"output": await run(**order)}
    except Exception as error:
        outcome = {"error": f"{type(error).__name__}: {error}"}
    print(json.dumps({"prompt": order["prompt"], "seconds": time.monotonic() - began, **outcome}), flush=True)


async def main() -> None:
    async with asyncio.TaskGroup() as runs:
        while line := await asyncio.to_thread(sys.stdin.readline):
            runs.create_task(serve(json.loads(line)))


asyncio.run(main())
