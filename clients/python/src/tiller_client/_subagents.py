"""subagents-pydantic-ai's children, as child tasks.

Its children inherit no capability, and it has no hook that could give them one. So this wraps `_execute`, the one
private method that every delegation passes through, on the toolsets of attached agents.
"""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_ai import RunContext, ToolCallPart
from pydantic_ai.agent import WrapperAgent
from pydantic_ai.capabilities import ValidatedToolArgs, WrapToolExecuteHandler
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import AbstractToolset
from subagents_pydantic_ai import CompiledSubAgent, SubAgentToolset, TaskManager, TaskStatus, current_subagent_state

from ._connection import TaskConnection
from ._run import CURRENT_CALL, NO_ANSWER, Run


def attach_children(toolset: AbstractToolset[Any]) -> None:
    if isinstance(toolset, SubAgentToolset):
        vars(toolset).setdefault("_execute", partial(_delegate, toolset._execute, toolset.task_manager))


async def _delegate(
    execute: Callable[..., Awaitable[str]],
    manager: TaskManager,
    ctx: RunContext[Any],
    subagent: CompiledSubAgent,
    description: str,
    **options: Any,
) -> str:
    call = CURRENT_CALL.get()
    # An agent that is not attached may share the toolset.
    if call is None or subagent.agent is None:
        return await execute(ctx, subagent, description, **options)

    task_id = options["task_id"] = options.get("task_id") or uuid.uuid4().hex[:8]
    connection = TaskConnection(
        call.connection.server, agent=subagent.name, prompt=description, parent=(call.connection, call.ref)
    )

    async def start() -> str:
        CURRENT_CALL.set(replace(call, attaches_child=True))
        child = _ChildAgent(subagent.agent, connection, call.connection.agent)
        return await execute(ctx, replace(subagent, agent=child), description, **options)

    def stop() -> None:
        if handle := manager.get_handle(task_id):
            handle.finish(TaskStatus.CANCELLED, error=connection.cancelled)
        manager.tasks.get(task_id, delegation).cancel()

    def end(work: asyncio.Task[Any]) -> None:
        # A background child goes on after the call that started it.
        if work is delegation and (background := manager.tasks.get(task_id)):
            return background.add_done_callback(end)
        handle = manager.get_handle(task_id)
        if work.cancelled() or (handle and handle.status == TaskStatus.CANCELLED):
            return connection.end({"type": "stopped", "reason": "Its parent stopped it."})
        if handle and handle.status == TaskStatus.COMPLETED:
            return connection.end({"type": "done", "result": handle.result})
        error = handle.error if handle else work.exception() or work.result()
        return connection.end({"type": "failed", "error": str(error)})

    delegation = asyncio.create_task(start())
    delegation.add_done_callback(end)
    connection.open(getattr(subagent.agent.model, "model_id", None), stop)
    try:
        return await delegation
    except asyncio.CancelledError:
        caller = asyncio.current_task()
        if connection.cancelled and not (caller and caller.cancelling()):
            return f"The subagent did not finish. {connection.cancelled}"
        raise


class _ChildAgent(WrapperAgent[Any, Any]):
    """A child that is retried has several runs, and they are all one task."""

    def __init__(self, wrapped: Any, connection: TaskConnection, parent: str) -> None:
        super().__init__(wrapped)
        self._connection = connection
        self._parent = parent

    def iter(self, *args: Any, **options: Any) -> Any:
        options["capabilities"] = [*(options.get("capabilities") or []), _ChildRun(self._connection, self._parent)]
        return self.wrapped.iter(*args, **options)


class _ChildRun(Run):
    def __init__(self, connection: TaskConnection, parent: str) -> None:
        super().__init__(connection)
        self._parent = parent

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: ValidatedToolArgs,
        handler: WrapToolExecuteHandler,
    ) -> Any:
        run_tool = partial(super().wrap_tool_execute, ctx, call=call, tool_def=tool_def, args=args, handler=handler)
        state = current_subagent_state()
        if call.tool_name != "ask_parent" or state is None or "question" not in args:
            return await run_tool()
        budget = state.questions
        if budget and budget.limit is not None and budget.asked >= budget.limit:
            return await run_tool()

        ask_people = partial(self.connection.ask, call.tool_call_id, args["question"])
        if not (state.task_manager or state.ask_callback or getattr(ctx.deps, "ask_user", None)):
            if budget:
                budget.consume()
            return await ask_people() or NO_ANSWER

        own = asyncio.create_task(run_tool())
        people = asyncio.create_task(ask_people())
        try:
            await asyncio.wait([own, people], return_when=asyncio.FIRST_COMPLETED)
            if not own.done() and people.result():
                return people.result()
            answer = await own
        finally:
            own.cancel()
            people.cancel()
        # The library gives a timeout as text.
        if answer != "Error: Parent did not respond in time":
            by = self._parent if state.task_manager else "ask_user"
            self.connection.report(
                {"type": "answered", "ref": call.tool_call_id, "text": str(answer), "by": by}, keep=True
            )
        return answer
