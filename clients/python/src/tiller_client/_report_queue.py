"""The reports that a task has yet to send, in order. The queue's size is bounded."""

import json
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

Report = dict[str, Any]

Barrier = Callable[[], Awaitable[None]]
"""Work that is done after the reports before it are stored, and before those after it are sent."""

MAX_BYTES = 4 << 20
MAX_BATCH = 1000

_TEXT_LIMIT = 200_000
_LIMITS = {"agent": 200, "name": 200, "model": 200, "tool": 200, "by": 200, "error": 10_000, "reason": 1000}
_LIMITS |= {"ref": 500, "parentCall": 500, "choice": 500}


def clip(key: str, text: str) -> str:
    """The text without lone surrogates, and cut to the field's limit, which Tiller counts in UTF-16 units."""
    limit = _LIMITS.get(key, _TEXT_LIMIT)
    units = text[: limit + 1].encode("utf-16-le", "replace")
    if len(units) <= 2 * limit:
        return units.decode("utf-16-le")
    return units[: 2 * (limit - 6)].decode("utf-16-le", "ignore") + " [cut]"


def clip_fields(fields: Report) -> Report:
    return {key: clip(key, item) if isinstance(item, str) else item for key, item in fields.items() if item is not None}


@dataclass
class _Entry:
    item: Report | Barrier
    size: int
    keep: bool


class ReportQueue:
    def __init__(self) -> None:
        self._entries: deque[_Entry] = deque()
        self._size = 0
        self._dropped = 0

    def __bool__(self) -> bool:
        return bool(self._entries)

    def put(self, report: Report, *, keep: bool = False) -> None:
        """When the queue is full the oldest reports are dropped, except those put with `keep`."""
        if "delta" not in report:
            # Tiller shows only the deltas that nothing follows.
            while self._entries and isinstance(last := self._entries[-1].item, dict) and "delta" in last:
                self._size -= self._entries.pop().size
        entry = _Entry(report, len(json.dumps(report)), keep)
        self._entries.append(entry)
        self._size += entry.size
        kept: list[_Entry] = []
        while self._size > MAX_BYTES and self._entries:
            oldest = self._entries.popleft()
            if oldest.keep:
                kept.append(oldest)
            else:
                self._size -= oldest.size
                self._dropped += 1
        self._entries.extendleft(reversed(kept))

    def put_barrier(self, barrier: Barrier) -> None:
        self._entries.append(_Entry(barrier, 0, keep=True))

    def take_barrier(self) -> Barrier | None:
        if not self._entries or isinstance(barrier := self._entries[0].item, dict):
            return None
        self._entries.popleft()
        return barrier

    def take_batch(self) -> list[Report]:
        """The reports before the next barrier."""
        batch: list[Report] = []
        if self._dropped:
            note = f"{self._dropped} reports were dropped here while Tiller could not be reached."
            batch.append({"type": "progress", "text": note})
            self._dropped = 0
        size = 0
        while self._entries and isinstance(report := self._entries[0].item, dict):
            if len(batch) == MAX_BATCH or size > MAX_BYTES:
                break
            batch.append(report)
            size += self._entries.popleft().size
        self._size -= size
        return batch
