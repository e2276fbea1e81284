"""The hooks that tie one run of an agent to its task."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from pydantic_ai import CallToolsNode, DeferredToolRequests, RunContext
from pydantic_ai import messages as m
from pydantic_ai.capabilities import (
    AbstractCapability,
    AgentNode,
    NodeResult,
    ValidatedToolArgs,
    WrapModelRequestHandler,
    WrapNodeRunHandler,
    WrapRunHandler,
    WrapToolExecuteHandler,
)
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.run import AgentRunResult
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import AbstractToolset, FunctionToolset
from pydantic_graph import End

from . import _reports as reports
from ._connection import TaskConnection
from ._sender import Message

NO_ANSWER = "Nobody can answer now. Carry on with your best judgement."

_MARK = "tiller_message"


@dataclass(frozen=True)
class Call:
    connection: TaskConnection
    ref: str
    attaches_child: bool = False
    """The agent that this call runs has a task already, so it must not register another."""


CURRENT_CALL: ContextVar[Call | None] = ContextVar("tiller_call", default=None)
"""The tool call that is running. A task that starts inside it is a child."""


def _user_parts(messages: Iterable[m.ModelMessage]) -> Iterator[m.UserPromptPart]:
    return (part for message in messages for part in message.parts if isinstance(part, m.UserPromptPart))


def _marks(parts: Iterable[m.UserPromptPart]) -> set[str]:
    """A message from Tiller carries a mark, which the model does not see and a saved history keeps."""
    items = (item for part in parts if not isinstance(part.content, str) for item in part.content)
    notes = (item.metadata for item in items if isinstance(item, m.TextContent))
    return {note[_MARK] for note in notes if isinstance(note, dict) and _MARK in note}


class Run(AbstractCapability[Any]):
    """Reports a run's steps and gives it its messages. The task is opened and ended elsewhere."""

    def __init__(self, connection: TaskConnection) -> None:
        super().__init__()
        self.connection = connection
        self._taken: dict[str, str] = {}
        """The ids of the messages that wait for a request, by their marks."""
        self._awaits_receipt = False
        self._draft: list[str] = []

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> None:
        if "subagents_pydantic_ai" in sys.modules:
            from ._subagents import attach_children

            toolset.apply(attach_children)

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> m.ModelResponse:
        self._take(ctx, await self.connection.boundary("step"))
        self._draft = []
        whole = False
        try:
            response = await handler(request_context)
            whole = response.state != "interrupted"
        finally:
            if not whole:
                self.connection.report({"type": "cutOff", "text": "".join(self._draft)})
        if whole:
            reply = {"type": "reply", "text": response.text or "", "reasoning": response.thinking}
            self.connection.report(reply, keep=self._awaits_receipt)
            self._awaits_receipt = False
        for report in reports.after_reply(response, request_context.model.context_window):
            self.connection.report(report)
        return response

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        marks = _marks(_user_parts(request_context.messages)) if self._taken else set()
        read = [self._taken.pop(mark) for mark in list(self._taken) if mark in marks]
        self.connection.read.update(read)
        self._awaits_receipt |= bool(read)
        self.connection.report({"type": "step", "read": read}, keep=bool(read))
        return request_context

    async def on_event(self, ctx: RunContext[Any], *, event: m.AgentStreamEvent) -> None:
        if report := reports.of_event(event):
            self.connection.report(report)
            if report["type"] == "text":
                self._draft.append(report["delta"])
        elif isinstance(event, m.EnqueuedMessagesEvent):
            for part in _user_parts(event.messages):
                if not _marks([part]):
                    self.connection.report({"type": "input", "text": reports.user_text(part.content)})

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: m.ToolCallPart,
        tool_def: ToolDefinition,
        args: ValidatedToolArgs,
        handler: WrapToolExecuteHandler,
    ) -> Any:
        token = CURRENT_CALL.set(Call(self.connection, call.tool_call_id))
        try:
            return await handler(args)
        finally:
            CURRENT_CALL.reset(token)

    async def wrap_node_run(
        self, ctx: RunContext[Any], *, node: AgentNode[Any], handler: WrapNodeRunHandler[Any]
    ) -> NodeResult[Any]:
        result = await handler(node)
        # `run_stream` ends from another node, and like a run with deferred calls it can take no further step.
        if isinstance(result, End) and isinstance(node, CallToolsNode):
            output = result.data.output
            goes_on = ctx.pending_messages or any(work.on_end == "drain" for work in ctx.in_flight.live())
            if not goes_on and not isinstance(output, DeferredToolRequests):
                self._take(ctx, await self.connection.boundary("finish", reports.as_text(output)))
        return result

    def _take(self, ctx: RunContext[Any], messages: list[Message]) -> None:
        """Queues each message, unless it is queued, or is in a history that an earlier process saved."""
        in_history = _marks(_user_parts(ctx.messages)) if messages else set()
        for message in messages:
            mark = f"{self.connection.id}/{message['id']}"
            if mark not in in_history and mark not in self._taken:
                ctx.enqueue(m.TextContent(message["content"], metadata={_MARK: mark}))
            self._taken[mark] = message["id"]


class WholeTaskRun(Run):
    """A run that is the whole of its task."""

    def __init__(self, connection: TaskConnection, *, ask: bool) -> None:
        super().__init__(connection)
        self._tools = FunctionToolset[Any]([self.ask_parent]) if ask else None

    def get_toolset(self) -> AbstractToolset[Any] | None:
        return self._tools

    async def ask_parent(self, ctx: RunContext[Any], question: str, choices: list[str] | None = None) -> str:
        """Ask the person who oversees your work, and wait for the answer. Use it when a wrong guess would be costly.

        Args:
            question: The question, with all that is needed to answer it.
            choices: Up to ten short answers to offer. Another answer may be given.
        """
        return await self.connection.ask(ctx.tool_call_id or "ask_parent", question, choices) or NO_ANSWER

    async def wrap_run(self, ctx: RunContext[Any], *, handler: WrapRunHandler) -> AgentRunResult[Any]:
        self.connection.open(ctx.model.model_id, ctx.cancel)
        try:
            result = await handler()
        except BaseException as error:
            self.connection.end(reports.of_error(error))
            raise
        self.connection.end({"type": "done", "result": reports.as_text(result.output)})
        return result
