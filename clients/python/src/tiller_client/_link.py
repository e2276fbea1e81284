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

from ._outbox import Report, fit, fitted
from ._sender import WAIT_SECONDS, Message, Sender, wait_for
from ._server import PATIENCE_SECONDS, OutageError, RefusedError, Server

T = TypeVar("T")

QUESTION_OUTAGE_SECONDS = 60
"""An open question outlasts an outage of this length."""

_links: weakref.WeakSet["Link"] = weakref.WeakSet()


class Link:
    def __init__(
        self,
        server: Server,
        *,
        agent: str,
        prompt: str,
        name: str | None = None,
        task_id: str | None = None,
        private: bool = False,
        parent: tuple["Link", str] | None = None,
    ) -> None:
        """`parent` is the parent's link, and the ref of its call that starts this task."""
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
        self._sender = Sender(self.server, fitted({**self._registration, "model": model}), self._note_cancel)
        _links.add(self)
        if self._parent:
            self.server.loop.call_soon_threadsafe(self._parent[0]._sender.start_child, self._sender)
        else:
            self.server.loop.call_soon_threadsafe(self._sender.start)

    def report(self, report: Report, *, keep: bool = False) -> None:
        self.server.loop.call_soon_threadsafe(self._sender.put, fitted(report), keep)

    def end(self, report: Report) -> None:
        """Only the first end counts."""
        self.ended = True
        self.server.loop.call_soon_threadsafe(self._sender.end, fitted(report))

    async def boundary(self, next_: Literal["step", "finish"], result: str | None = None) -> list[Message]:
        """The messages that the model has not read. It holds while the task is paused, also if Tiller goes down."""
        while True:
            mail = await self._briefly(self._sender.exchange(fitted({"next": next_, "result": result})))
            if self.cancelled:
                # The stop is on its way, and no request may begin before it arrives.
                await asyncio.Future()
            if mail and mail["finished"]:
                return []
            if not self._sender.paused:
                return [message for message in (mail["messages"] if mail else []) if message["id"] not in self.read]
            await self._remotely(wait_for(self._sender.news, 1))

    async def ask(self, ref: str, text: str, choices: list[str] | None = None) -> str | None:
        """The answer, or None if none will come."""
        if not await self._briefly(self._sender.flush()):
            return None
        offered = [fit("choice", choice) for choice in choices or [] if choice.strip()][:10]
        return await self._remotely(
            self._await_answer(fitted({"id": uuid.uuid4().hex, "ref": ref, "text": text, "choices": offered or None}))
        )

    async def _await_answer(self, question: Report) -> str | None:
        outage_began = None
        while True:
            try:
                reply = await self.server.request(f"{self._sender.path}/questions", question, wait=WAIT_SECONDS)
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

    def _note_cancel(self, words: str) -> None:
        if not self.cancelled:
            self.cancelled = words
            # The agent's loop may have closed.
            with contextlib.suppress(RuntimeError):
                self._loop.call_soon_threadsafe(lambda: self.ended or self._stop())

    async def _remotely(self, work: Coroutine[Any, Any, T]) -> T:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self.server.loop))

    async def _briefly(self, work: Coroutine[Any, Any, T]) -> T | None:
        if self.server.slow:
            work.close()
            return None
        return await self._remotely(self._within_patience(work))

    async def _within_patience(self, work: Coroutine[Any, Any, T]) -> T | None:
        """Timed on the server's thread, so that a busy agent is not taken for a slow server."""
        try:
            return await asyncio.wait_for(work, PATIENCE_SECONDS)
        except TimeoutError:
            self.server.slow = True
            self.server.note_outage(f"no reply in {PATIENCE_SECONDS:g} seconds")
            return None


@atexit.register
def _flush_all() -> None:
    """Gives each backlog one more attempt."""
    links = [link for link in list(_links) if not link.server.slow and not link._sender.closed]
    flushes = [asyncio.run_coroutine_threadsafe(link._sender.flush(), link.server.loop) for link in links]
    concurrent.futures.wait(flushes, PATIENCE_SECONDS)
