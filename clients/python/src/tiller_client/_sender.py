"""One task's side of the attach protocol. All of it runs on the server's thread."""

import asyncio
import contextlib
import uuid
from collections.abc import Callable
from typing import Any, TypedDict, cast

from ._outbox import Outbox, Report
from ._server import OutageError, RefusedError, Server, say_once

WAIT_SECONDS = 25
MAX_UNSENT_TASKS = 50

_BATCH_SECONDS = 0.05
_RETRY_SECONDS = (0.25, 0.5, 1.0, 2.0)


class Message(TypedDict):
    id: str
    content: str


class Mail(TypedDict):
    finished: bool
    messages: list[Message]


async def wait_for(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
    event.clear()


_unsent: dict["Sender", None] = {}
"""The tasks that ended before Tiller had heard of them, oldest first."""


class Sender:
    def __init__(self, server: Server, registration: Report, on_cancel: Callable[[str], None]) -> None:
        self.path = f"/tasks/{registration['id']}"
        self.paused = False
        self.closed = False
        self.news = asyncio.Event()
        """Set when a watch returns."""
        self._server = server
        self._registration = registration
        self._on_cancel = on_cancel
        self._stream = uuid.uuid4().hex
        self._number = 0
        self._outbox = Outbox()
        self._due = asyncio.Event()
        self._urgent = asyncio.Event()
        self._attempted = asyncio.Event()
        self._boundary: tuple[Report, asyncio.Future[Mail | None]] | None = None
        self._flushes: list[asyncio.Future[bool]] = []
        self._unstarted: set[Sender] = set()
        self._tasks: list[asyncio.Task[None]] = []
        self._parent: Sender | None = None
        self._registered = False
        self._ended = False

    def start(self) -> None:
        if not self.closed:
            self._tasks.append(asyncio.create_task(self._send_all()))

    def start_child(self, child: "Sender") -> None:
        """The child registers while the call that started it is still open in Tiller."""

        async def errand() -> None:
            self._unstarted.discard(child)
            child.start()
            await child._attempted.wait()

        if self.closed:
            return child.close()
        child._parent = self
        self._unstarted.add(child)
        self._outbox.put_errand(errand)
        self._due.set()
        return None

    def put(self, report: Report, keep: bool) -> None:
        if not self.closed and not self._ended:
            self._outbox.put(report, keep=keep)
            self._due.set()

    def end(self, report: Report) -> None:
        self.put(report, keep=True)
        self._ended = True
        if not self._registered and not self.closed:
            _unsent[self] = None
            if len(_unsent) > MAX_UNSENT_TASKS:
                oldest = next(iter(list(_unsent)))
                del _unsent[oldest]
                oldest._server.loop.call_soon_threadsafe(oldest.close)

    def close(self) -> None:
        self.closed = True
        self.paused = False
        self._outbox = Outbox()
        _unsent.pop(self, None)
        self._release()
        for child in self._unstarted:
            child.close()
        for task in self._tasks:
            task.cancel()

    async def exchange(self, boundary: Report) -> Mail | None:
        """Sends all that is waiting, and then says what is next. Gives None as soon as an attempt fails."""
        if self.closed:
            return None
        mail: asyncio.Future[Mail | None] = self._server.loop.create_future()
        self._boundary = (boundary, mail)
        self._hurry()
        return await mail

    async def flush(self) -> bool:
        """Whether all that is waiting could be sent at the first attempt."""
        if self.closed:
            return False
        sent: asyncio.Future[bool] = self._server.loop.create_future()
        self._flushes = [*(each for each in self._flushes if not each.done()), sent]
        self._hurry()
        return await sent

    def _hurry(self) -> None:
        self._due.set()
        self._urgent.set()
        if self._parent and self in self._parent._unstarted:
            self._parent._hurry()

    def _release(self) -> None:
        """Lets go of all that waits on an attempt that has failed."""
        self._attempted.set()
        if self._boundary and not self._boundary[1].done():
            self._boundary[1].set_result(None)
        self._settle_flushes(sent=False)
        for child in self._unstarted:
            child._release()

    def _settle_flushes(self, *, sent: bool) -> None:
        for flush in self._flushes:
            if not flush.done():
                flush.set_result(sent)

    async def _send_all(self) -> None:
        try:
            await self._persist("/tasks", lambda: {**self._registration, "stream": self._stream})
            self._registered = True
            _unsent.pop(self, None)
            self._attempted.set()
            self._tasks.append(asyncio.create_task(self._watch()))
            while self._outbox or not self._ended:
                if errand := self._outbox.take_errand():
                    await errand()
                elif self._outbox or self._waiting_boundary():
                    await self._send(self._outbox.take_batch())
                else:
                    self._settle_flushes(sent=True)
                    self._due.clear()
                    await self._due.wait()
                    await wait_for(self._urgent, _BATCH_SECONDS)
        except RefusedError as refusal:
            say_once(f"Tiller refused a task ({refusal}) Its agent carries on without Tiller.")
        finally:
            self.close()

    def _waiting_boundary(self) -> tuple[Report, asyncio.Future[Mail | None]] | None:
        return self._boundary if self._boundary and not self._boundary[1].done() else None

    async def _send(self, reports: list[Report], *, last: bool = True) -> None:
        self._number += 1
        boundary = None

        def body() -> Report:
            # A boundary goes with the last report before it, and only while the agent still waits there.
            nonlocal boundary
            boundary = self._waiting_boundary() if last and not self._outbox else None
            return {"stream": self._stream, "number": self._number, "reports": reports} | (
                boundary[0] if boundary else {}
            )

        try:
            reply = await self._persist(f"{self.path}/reports", body)
        except RefusedError as refusal:
            if refusal.status not in (400, 413) or not reports:
                raise
            if len(reports) == 1:
                return say_once(f"Tiller refused a report of type {reports[0]['type']}, which is left out: {refusal}")
            half = len(reports) // 2
            await self._send(reports[:half], last=False)
            return await self._send(reports[half:], last=last)
        if boundary and not boundary[1].done():
            boundary[1].set_result(cast(Mail, reply))
        return None

    async def _persist(self, path: str, body: Callable[[], Report]) -> dict[str, Any]:
        failures = 0
        while True:
            try:
                return self._heed(await self._server.request(path, body()))
            except OutageError:
                self._release()
                self._urgent.clear()
                await wait_for(self._urgent, _RETRY_SECONDS[min(failures, len(_RETRY_SECONDS) - 1)])
                failures += 1

    async def _watch(self) -> None:
        paused = cancelled = finished = False
        while not finished:
            try:
                standing = await self._server.request(self.path, wait=WAIT_SECONDS, paused=paused, cancelled=cancelled)
            except OutageError:
                await asyncio.sleep(1)
            except RefusedError:
                return
            else:
                self._heed(standing)
                self.news.set()
                paused = standing["paused"]
                cancelled = bool(standing["cancelled"])
                finished = standing["finished"]

    def _heed(self, standing: dict[str, Any]) -> dict[str, Any]:
        self.paused = standing["paused"]
        if cancel := standing["cancelled"]:
            self._on_cancel(
                f"Cancelled by {cancel['by']['name']}" + (f": {cancel['reason']}" if cancel["reason"] else ".")
            )
        return standing
