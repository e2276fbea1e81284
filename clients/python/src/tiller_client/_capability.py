import os
from dataclasses import dataclass, field
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability

from ._connection import TaskConnection
from ._reports import user_text
from ._run import CURRENT_CALL, WholeTaskRun
from ._server import server_at, warn_once


@dataclass(kw_only=True)
class Tiller(AbstractCapability[Any]):
    """Shows each run of an agent as a task in Tiller, where people can steer, answer, pause and cancel it."""

    url: str | None = None
    """The server's address. By default `TILLER_URL`, or else http://127.0.0.1:4747."""

    token: str | None = field(default=None, repr=False)
    """By default `TILLER_TOKEN`. Without one, the agent runs unattached."""

    name: str | None = None
    """The task's name on the dashboard."""

    task_id: str | None = None
    """Takes over the task with this id, with its undelivered messages. By default each run is a new task."""

    private: bool = False
    """Hides the run from all but the token's maker and the owners."""

    ask: bool = True
    """Whether the model gets the `ask_parent` tool."""

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        call = CURRENT_CALL.get()
        if call and call.attaches_child:
            return self
        url = self.url or os.environ.get("TILLER_URL") or "http://127.0.0.1:4747"
        token = self.token or os.environ.get("TILLER_TOKEN")
        if not token:
            warn_once("TILLER_TOKEN is not set, so the agent runs without Tiller.")
            return self
        server = server_at(url, token, os.getpid())
        connection = TaskConnection(
            server,
            agent=(ctx.agent and ctx.agent.name) or "agent",
            prompt=user_text(ctx.prompt),
            name=self.name,
            task_id=self.task_id,
            private=self.private,
            parent=(call.connection, call.ref)
            if call and call.connection.server is server and not call.connection.ended
            else None,
        )
        return WholeTaskRun(connection, ask=self.ask)
