import json

from tiller_client._report_queue import MAX_BATCH, MAX_BYTES, Report, ReportQueue, clip


def drain(queue: ReportQueue) -> list[list[Report]]:
    return list(iter(queue.take_batch, []))


def test_past_its_bound_it_drops_the_oldest_but_never_a_receipt() -> None:
    queue = ReportQueue()
    receipt = {"type": "step", "read": ["m1"]}
    queue.put(receipt, keep=True)
    for number in range(100):
        queue.put({"type": "result", "ref": str(number), "output": "x" * 100_000})
    [[note, first, *results]] = drain(queue)
    assert first == receipt
    assert [result["ref"] for result in results] == [str(number) for number in range(59, 100)]
    assert len(json.dumps(results)) <= MAX_BYTES
    assert note["text"].startswith("59 reports were dropped")


def test_a_reply_replaces_its_unsent_deltas() -> None:
    queue = ReportQueue()
    reports = [{"type": "step"}, {"type": "text", "delta": "a"}, {"type": "reply"}, {"type": "text", "delta": "b"}]
    for report in reports:
        queue.put(report)
    assert drain(queue) == [[reports[0], *reports[2:]]]


def test_a_batch_is_no_longer_than_the_server_takes() -> None:
    queue = ReportQueue()
    for _ in range(MAX_BATCH + 1):
        queue.put({"type": "step"})
    assert [len(batch) for batch in drain(queue)] == [MAX_BATCH, 1]


def test_text_is_cut_in_utf16_units_and_never_inside_a_character() -> None:
    assert clip("name", "😀" * 100) == "😀" * 100
    assert clip("name", "a" + "😀" * 100) == "a" + "😀" * 96 + " [cut]"
    assert clip("text", "a\ud800b") == "a?b"
