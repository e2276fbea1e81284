"""What the agent does when the server misbehaves, which the real one cannot be made to."""

import json
import logging
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest
from pydantic_ai import Agent
from pydantic_ai.models.test import TestModel

import tiller_client
from tiller_client import Tiller
from tiller_client._connection import _connections
from tiller_client._sender import MAX_UNSENT_TASKS
from tiller_client._server import AGENT_WAIT_SECONDS

Body = dict[str, Any]


class FaultyServer(ThreadingHTTPServer):
    """It stores each request for which `fault` gives 200. For 0 it hangs."""

    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.token = uuid.uuid4().hex
        self.fault: Callable[[Body], int] = lambda body: 200
        self.seen: list[Body] = []
        self.stored: list[Body] = []
        self.over = threading.Event()

    def reported(self) -> list[str]:
        return [report["type"] for body in self.stored for report in body.get("reports", []) if "delta" not in report]

    def agent(self) -> Agent[None, str]:
        def look() -> str:
            return "Found three."

        tiller = Tiller(url=self.url, token=self.token, ask=False)
        return Agent(TestModel(custom_output_text="Done."), deps_type=type(None), tools=[look], capabilities=[tiller])


class Handler(BaseHTTPRequestHandler):
    server: FaultyServer

    def do_GET(self) -> None:
        self.server.over.wait()

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.seen.append(body)
        status = self.server.fault(body)
        if status == 0:
            return self.do_GET()
        if status == 200:
            self.server.stored.append(body)
        standing: Body = {"paused": False, "cancelled": None, "finished": body.get("next") == "finish", "messages": []}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(standing if status == 200 else {"error": {"message": "No."}}).encode())
        return None

    def log_message(self, format: str, *args: Any) -> None:
        pass


@pytest.fixture
def server() -> Iterator[FaultyServer]:
    with FaultyServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        # A task that went on trying would warn in a later test.
        connections = list(_connections)
        for connection in connections:
            connection.server.loop.call_soon_threadsafe(connection._sender.close)
        until(lambda: all(connection._sender.closed for connection in connections))
        server.over.set()
        server.shutdown()


def until(probe: Callable[[], object]) -> None:
    deadline = time.monotonic() + 20
    while not probe():
        assert time.monotonic() < deadline
        time.sleep(0.01)


WHOLE_RUN = ["step", "reply", "usage", "call", "result", "step", "reply", "usage", "done"]


@pytest.mark.parametrize("status", [401, 429, 503])
def test_it_works_on_says_so_once_and_catches_up(
    server: FaultyServer, caplog: pytest.LogCaptureFixture, status: int
) -> None:
    caplog.set_level(logging.INFO)
    server.fault = lambda body: status
    assert [server.agent().run_sync("Go.").output for _ in range(2)] == ["Done."] * 2
    server.fault = lambda body: 200
    until(lambda: server.reported().count("done") == 2)
    assert server.reported() == WHOLE_RUN * 2
    [warning] = caplog.messages
    assert str(status) in warning


def test_a_hung_server_is_waited_for_once_and_the_process_exits(server: FaultyServer) -> None:
    server.fault = lambda body: 0
    program = """
import time, pydantic_ai, tiller_client
agent = pydantic_ai.Agent("test", capabilities=[tiller_client.Tiller()])
agent.run_sync("Go.")
began = time.monotonic()
for _ in range(3): agent.run_sync("Go.")
print(time.monotonic() - began)
"""
    source = str(Path(tiller_client.__file__).parents[1])
    env = {"TILLER_URL": server.url, "TILLER_TOKEN": server.token, "PYTHONPATH": source}
    done = subprocess.run([sys.executable, "-Bc", program], env=env, capture_output=True, text=True, timeout=14)
    assert float(done.stdout) < AGENT_WAIT_SECONDS
    assert (done.returncode, len(done.stderr.splitlines())) == (0, 1)
    assert "no reply in 2 seconds" in done.stderr


def test_a_batch_with_no_reply_is_sent_again_as_it_was(server: FaultyServer) -> None:
    failures = iter([503])
    server.fault = lambda body: next(failures, 200) if "result" in str(body.get("reports")) else 200
    server.agent().run_sync("Go.")
    until(lambda: "done" in server.reported())
    first, again = [(body["number"], body["reports"]) for body in server.seen if "Found three." in str(body)]
    assert first == again
    assert server.reported() == WHOLE_RUN


def test_a_refused_report_is_left_out_alone(server: FaultyServer) -> None:
    server.fault = lambda body: 400 if "Found three." in str(body) else 200
    server.agent().run_sync("Go.")
    until(lambda: "done" in server.reported())
    assert server.reported() == [kind for kind in WHOLE_RUN if kind != "result"]


def test_only_the_latest_runs_of_an_outage_are_kept(server: FaultyServer) -> None:
    server.fault = lambda body: 503
    prompts = [f"Run {number}" for number in range(MAX_UNSENT_TASKS + 3)]
    for prompt in prompts:
        server.agent().run_sync(prompt)
    server.agent().run_sync("One more, by whose end the others have been counted")
    server.fault = lambda body: 200
    until(lambda: server.reported().count("done") >= MAX_UNSENT_TASKS)
    assert not {body.get("prompt") for body in server.stored} & set(prompts[:3])


def test_without_a_token_the_agent_is_left_as_it_was(
    monkeypatch: pytest.MonkeyPatch, caplog: pytest.LogCaptureFixture, server: FaultyServer
) -> None:
    monkeypatch.delenv("TILLER_TOKEN", raising=False)
    agent = Agent(TestModel(), capabilities=[Tiller(url=server.url)])
    assert [agent.run_sync("Go.").output for _ in range(2)] == ["success (no tool calls)"] * 2
    assert (caplog.messages, server.seen) == (["TILLER_TOKEN is not set, so the agent runs without Tiller."], [])


def test_the_token_is_never_shown(server: FaultyServer, caplog: pytest.LogCaptureFixture) -> None:
    tiller = Tiller(url=server.url, token="secret\nvalue")
    Agent(TestModel(), capabilities=[tiller]).run_sync("Go.")
    assert caplog.messages
    assert "secret" not in caplog.text + repr(tiller)
