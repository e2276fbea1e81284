"""One task's side of the attach protocol. All of it runs on the server's thread."""

import asyncio
import contextlib
import uuid
from collections.abc import Callable
from typing import Any, TypedDict, cast

from ._report_queue import Report, ReportQueue
from ._server import OutageError, RefusedError, Server, warn_once

POLL_SECONDS = 25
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
        self.standing_changed = asyncio.Event()
        """Set when the task may have been paused, resumed, cancelled or finished."""
        self._server = server
        self._registration = registration
        self._on_cancel = on_cancel
        self._stream = uuid.uuid4().hex
        self._number = 0
        self._queue = ReportQueue()
        self._has_work = asyncio.Event()
        self._skip_delay = asyncio.Event()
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

        async def barrier() -> None:
            self._unstarted.discard(child)
            child.start()
            await child._attempted.wait()

        if self.closed:
            return child.close()
        child._parent = self
        self._unstarted.add(child)
        self._queue.put_barrier(barrier)
        self._has_work.set()
        return None

    def put(self, report: Report, keep: bool) -> None:
        if not self.closed and not self._ended:
            self._queue.put(report, keep=keep)
            self._has_work.set()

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
        self._queue = ReportQueue()
        _unsent.pop(self, None)
        self._release_waiters()
        for child in self._unstarted:
            child.close()
        for task in self._tasks:
            task.cancel()

    async def exchange(self, boundary: Report) -> Mail | None:
        """Sends the queued reports and what the agent will do next. Returns None as soon as an attempt fails."""
        if self.closed:
            return None
        mail: asyncio.Future[Mail | None] = self._server.loop.create_future()
        self._boundary = (boundary, mail)
        self._send_now()
        return await mail

    async def flush(self) -> bool:
        """Whether all that is waiting could be sent at the first attempt."""
        if self.closed:
            return False
        sent: asyncio.Future[bool] = self._server.loop.create_future()
        self._flushes = [*(each for each in self._flushes if not each.done()), sent]
        self._send_now()
        return await sent

    def _send_now(self) -> None:
        self._has_work.set()
        self._skip_delay.set()
        if self._parent and self in self._parent._unstarted:
            self._parent._send_now()

    def _release_waiters(self) -> None:
        """Wakes everything that is waiting for an attempt, once that attempt has failed."""
        self._attempted.set()
        if self._boundary and not self._boundary[1].done():
            self._boundary[1].set_result(None)
        self._settle_flushes(sent=False)
        for child in self._unstarted:
            child._release_waiters()

    def _settle_flushes(self, *, sent: bool) -> None:
        for flush in self._flushes:
            if not flush.done():
                flush.set_result(sent)

    async def _send_all(self) -> None:
        try:
            await self._post_until_answered("/tasks", lambda: {**self._registration, "stream": self._stream})
            self._registered = True
            _unsent.pop(self, None)
            self._attempted.set()
            self._tasks.append(asyncio.create_task(self._poll_standing()))
            while self._queue or not self._ended:
                if barrier := self._queue.take_barrier():
                    await barrier()
                elif self._queue or self._waiting_boundary():
                    await self._send(self._queue.take_batch())
                else:
                    self._settle_flushes(sent=True)
                    self._has_work.clear()
                    await self._has_work.wait()
                    await wait_for(self._skip_delay, _BATCH_SECONDS)
        except RefusedError as refusal:
            warn_once(f"Tiller refused a task ({refusal}) Its agent carries on without Tiller.")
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
            boundary = self._waiting_boundary() if last and not self._queue else None
            return {"stream": self._stream, "number": self._number, "reports": reports} | (
                boundary[0] if boundary else {}
            )

        try:
            reply = await self._post_until_answered(f"{self.path}/reports", body)
        except RefusedError as refusal:
            if refusal.status not in (400, 413) or not reports:
                raise
            if len(reports) == 1:
                return warn_once(f"Tiller refused a report of type {reports[0]['type']}, which is left out: {refusal}")
            half = len(reports) // 2
            await self._send(reports[:half], last=False)
            return await self._send(reports[half:], last=last)
        if boundary and not boundary[1].done():
            boundary[1].set_result(cast(Mail, reply))
        return None

    async def _post_until_answered(self, path: str, body: Callable[[], Report]) -> dict[str, Any]:
        failures = 0
        while True:
            try:
                return self._apply_standing(await self._server.request(path, body()))
            except OutageError:
                self._release_waiters()
                self._skip_delay.clear()
                await wait_for(self._skip_delay, _RETRY_SECONDS[min(failures, len(_RETRY_SECONDS) - 1)])
                failures += 1

    async def _poll_standing(self) -> None:
        paused = cancelled = finished = False
        while not finished:
            try:
                standing = await self._server.request(self.path, wait=POLL_SECONDS, paused=paused, cancelled=cancelled)
            except OutageError:
                await asyncio.sleep(1)
            except RefusedError:
                return
            else:
                self._apply_standing(standing)
                self.standing_changed.set()
                paused = standing["paused"]
                cancelled = bool(standing["cancelled"])
                finished = standing["finished"]

    def _apply_standing(self, standing: dict[str, Any]) -> dict[str, Any]:
        self.paused = standing["paused"]
        if cancel := standing["cancelled"]:
            self._on_cancel(
                f"Cancelled by {cancel['by']['name']}" + (f": {cancel['reason']}" if cancel["reason"] else ".")
            )
        return standing
