"""HTTP to Tiller, on a thread of its own: a blocking tool stops no heartbeat, and a backlog outlives `run_sync`."""

import asyncio
import logging
import threading
import time
from functools import cache, cached_property
from typing import Any

import httpx2

logger = logging.getLogger("tiller_client")

AGENT_WAIT_SECONDS = 2.0
"""How long an agent waits for Tiller before it stops waiting at all."""

_THREAD = "tiller-client"
_REQUEST_SECONDS = 15

# Otherwise a program that logs at INFO gets twenty lines a second.
logging.getLogger("httpx2").addFilter(lambda record: record.threadName != _THREAD)


class OutageError(Exception):
    """The request may succeed later."""


class RefusedError(Exception):
    """The request will never succeed."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@cache
def warn_once(warning: str) -> None:
    logger.warning(warning)


class Server:
    """One Tiller server. Other threads may use only `loop` and `slow`: the rest must run on `loop`."""

    def __init__(self, url: str, token: str) -> None:
        self._url = url.rstrip("/")
        self._token = token.strip()
        self._down = False
        self.slow = False
        """The server has kept an agent waiting too long. No agent waits for it until it replies quickly again."""
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, name=_THREAD, daemon=True).start()

    @cached_property
    def _http(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            base_url=f"{self._url}/api/attach",
            headers={"authorization": f"Bearer {self._token}"},
            # Each live task keeps a connection open for its long poll.
            limits=httpx2.Limits(max_connections=None),
            # A proxy must not be sent a token that is meant for this machine.
            trust_env=httpx2.URL(self._url).host not in ("127.0.0.1", "localhost", "::1"),
        )

    async def request(self, path: str, body: dict[str, Any] | None = None, **query: int | bool) -> dict[str, Any]:
        """Posts the body, or without one gets the path."""
        began = time.monotonic()
        try:
            response = await self._http.request(
                "GET" if body is None else "POST",
                path,
                json=body,
                params=query,
                timeout=_REQUEST_SECONDS + query.get("wait", 0),
            )
            reply: dict[str, Any] = response.json()
            problem = None if response.is_success else f"{response.status_code}: {reply['error']['message']}"
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, LookupError, TypeError) as error:
            # The error's own text can quote the token.
            self.note_outage(type(error).__name__)
            raise OutageError from error
        if problem is None:
            if time.monotonic() - began < AGENT_WAIT_SECONDS / 2:
                self.slow = self._down = False
            return reply
        if response.status_code in (400, 404, 409, 413):
            raise RefusedError(response.status_code, problem)
        if response.is_server_error:
            self.note_outage(problem)
        else:
            warn_once(f"Tiller turned the agent away ({problem}) The agent carries on, and keeps trying.")
        raise OutageError

    def note_outage(self, reason: str) -> None:
        if not self._down:
            logger.warning("Tiller cannot be reached (%s). The agent carries on, and Tiller will catch up.", reason)
        self._down = True


@cache
def server_at(url: str, token: str, pid: int) -> Server:
    """`pid` gives a forked process a thread of its own."""
    return Server(url, token)
