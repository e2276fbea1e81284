"""pydantic-ai's messages and events, as the attach protocol's reports."""

import asyncio
import math
from collections.abc import Iterator, Sequence

from pydantic_ai import messages as m
from pydantic_ai.exceptions import RunCancelled
from pydantic_core import to_json

from ._report_queue import Report

_OUTCOMES = {"success": "ok", "denied": "denied", "interrupted": "stopped", "skipped": "stopped"}


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    try:
        return to_json(value, bytes_mode="base64", inf_nan_mode="strings", serialize_unknown=True).decode()
    except ValueError:
        return ascii(value)


def user_text(content: str | Sequence[m.UserContent] | None) -> str:
    items = [content] if isinstance(content, str) else content or []
    return "\n".join(item if isinstance(item, str) else getattr(item, "content", f"[{item.kind}]") for item in items)


def call(part: m.BaseToolCallPart) -> Report:
    return {"type": "call", "ref": part.tool_call_id, "tool": part.tool_name, "input": as_text(part.args or {})}


def result(part: m.BaseToolReturnPart) -> Report:
    items = part.content_items()
    output = "\n".join(f"[{item.kind}]" if m.is_multi_modal_content(item) else as_text(item) for item in items)
    return {
        "type": "result",
        "ref": part.tool_call_id,
        "outcome": _OUTCOMES.get(part.outcome, "error"),
        "output": output if part.files else as_text(part.content),
    }


def of_event(event: m.AgentStreamEvent) -> Report | None:
    match event:
        case (
            m.PartStartEvent(part=m.TextPart(content=text))
            | m.PartDeltaEvent(delta=m.TextPartDelta(content_delta=text))
        ) if text:
            return {"type": "text", "delta": text}
        case (
            m.PartStartEvent(part=m.ThinkingPart(content=thought))
            | m.PartDeltaEvent(delta=m.ThinkingPartDelta(content_delta=str(thought)))
        ) if thought:
            return {"type": "reasoning", "delta": thought}
        case m.ToolCallEvent():
            return call(event.part)
        case m.ToolResultEvent():
            return result(event.part)
    return None


def after_reply(response: m.ModelResponse, context_window: int | None) -> Iterator[Report]:
    """The calls that the provider ran itself, and the cost."""
    for native_call, native_result in response.native_tool_calls:
        yield call(native_call)
        yield result(native_result)
    usage = response.usage
    yield {
        "type": "usage",
        "usage": {
            "inputTokens": usage.input_tokens,
            "cachedTokens": usage.cache_read_tokens,
            "outputTokens": usage.output_tokens,
            "costUsd": float(usage.cost) if usage.cost is not None and math.isfinite(usage.cost) else None,
        },
        "context": {"used": usage.total_tokens, "size": context_window or None},
    }


def of_error(error: BaseException) -> Report:
    if isinstance(error, asyncio.CancelledError | RunCancelled | KeyboardInterrupt):
        return {"type": "stopped"}
    return {"type": "failed", "error": f"{type(error).__name__}: {error}"}
