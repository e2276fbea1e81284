"""One task, as its agent sees it. No method fails or waits long because of Tiller."""

import asyncio
import atexit
import concurrent.futures
import contextlib
import time
import uuid
import weakref
from collections.abc import Callable, Coroutine
from typing import Any, Literal, TypeVar

from ._report_queue import Report, clip, clip_fields
from ._sender import POLL_SECONDS, Message, Sender, wait_for
from ._server import AGENT_WAIT_SECONDS, OutageError, RefusedError, Server

T = TypeVar("T")

QUESTION_OUTAGE_SECONDS = 60
"""An open question outlasts an outage of this length."""

_connections: weakref.WeakSet["TaskConnection"] = weakref.WeakSet()


class TaskConnection:
    def __init__(
        self,
        server: Server,
        *,
        agent: str,
        prompt: str,
        name: str | None = None,
        task_id: str | None = None,
        private: bool = False,
        parent: tuple["TaskConnection", str] | None = None,
    ) -> None:
        """`parent` is the parent's connection, and the ref of its call that starts this task."""
        self.server = server
        self.id = task_id or uuid.uuid4().hex
        self.agent = agent
        self.cancelled: str | None = None
        """Who cancelled the task and why, in words."""
        self.read: set[str] = set()
        """The messages that have been in a model request."""
        self.ended = False
        self._parent = parent
        self._registration: Report = {
            "id": self.id,
            "agent": agent,
            "prompt": prompt if prompt.strip() else "(No text)",
            "name": name or None,
            "private": private or None,
            "parentId": parent and parent[0].id,
            "parentCall": parent and parent[1],
        }
        self._loop = asyncio.get_running_loop()
        self._sender: Sender

    def open(self, model: str | None, stop: Callable[[], object]) -> None:
        """Registers the task. `stop` is called on the agent's loop if it is cancelled."""
        self._stop = stop
        self._sender = Sender(self.server, clip_fields({**self._registration, "model": model}), self._note_cancel)
        _connections.add(self)
        if self._parent:
            self.server.loop.call_soon_threadsafe(self._parent[0]._sender.start_child, self._sender)
        else:
            self.server.loop.call_soon_threadsafe(self._sender.start)

    def report(self, report: Report, *, keep: bool = False) -> None:
        self.server.loop.call_soon_threadsafe(self._sender.put, clip_fields(report), keep)

    def end(self, report: Report) -> None:
        """Only the first end counts."""
        self.ended = True
        self.server.loop.call_soon_threadsafe(self._sender.end, clip_fields(report))

    async def boundary(self, next_: Literal["step", "finish"], result: str | None = None) -> list[Message]:
        """The messages that the model has not read. It waits while the task is paused, even if Tiller goes down."""
        while True:
            mail = await self._unless_slow(self._sender.exchange(clip_fields({"next": next_, "result": result})))
            if self.cancelled:
                # `stop` is about to cancel this coroutine, and no request may begin before it does.
                await asyncio.Future()
            if mail and mail["finished"]:
                return []
            if not self._sender.paused:
                return [message for message in (mail["messages"] if mail else []) if message["id"] not in self.read]
            await self._on_server_loop(wait_for(self._sender.standing_changed, 1))

    async def ask(self, ref: str, text: str, choices: list[str] | None = None) -> str | None:
        """The answer, or None if none will come."""
        if not await self._unless_slow(self._sender.flush()):
            return None
        offered = [clip("choice", choice) for choice in choices or [] if choice.strip()][:10]
        return await self._on_server_loop(
            self._await_answer(
                clip_fields({"id": uuid.uuid4().hex, "ref": ref, "text": text, "choices": offered or None})
            )
        )

    async def _await_answer(self, question: Report) -> str | None:
        outage_began = None
        while True:
            try:
                reply = await self.server.request(f"{self._sender.path}/questions", question, wait=POLL_SECONDS)
            except RefusedError:
                return None
            except OutageError:
                outage_began = outage_began or time.monotonic()
                if time.monotonic() - outage_began > QUESTION_OUTAGE_SECONDS:
                    return None
                await asyncio.sleep(0.5)
                continue
            outage_began = None
            if reply["status"] != "open":
                answer: str | None = (reply["answer"] or {}).get("text")
                return answer

    def _note_cancel(self, description: str) -> None:
        if not self.cancelled:
            self.cancelled = description
            # The agent's loop may have closed.
            with contextlib.suppress(RuntimeError):
                self._loop.call_soon_threadsafe(lambda: self.ended or self._stop())

    async def _on_server_loop(self, work: Coroutine[Any, Any, T]) -> T:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self.server.loop))

    async def _unless_slow(self, work: Coroutine[Any, Any, T]) -> T | None:
        if self.server.slow:
            work.close()
            return None
        return await self._on_server_loop(self._with_timeout(work))

    async def _with_timeout(self, work: Coroutine[Any, Any, T]) -> T | None:
        """Timed on the server's thread, so that a busy agent is not taken for a slow server."""
        try:
            return await asyncio.wait_for(work, AGENT_WAIT_SECONDS)
        except TimeoutError:
            self.server.slow = True
            self.server.note_outage(f"no reply in {AGENT_WAIT_SECONDS:g} seconds")
            return None


@atexit.register
def _flush_all() -> None:
    """Gives each backlog one more attempt."""
    connections = [
        connection for connection in list(_connections) if not connection.server.slow and not connection._sender.closed
    ]
    flushes = [
        asyncio.run_coroutine_threadsafe(connection._sender.flush(), connection.server.loop)
        for connection in connections
    ]
    concurrent.futures.wait(flushes, AGENT_WAIT_SECONDS)
