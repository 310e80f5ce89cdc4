"""Begins and ends become spans by the documented rule, in the order of their begins."""

import random

import pytest
from harness import run
from pbt import Trace
from reading import busy_trace, dump, times


def read(*streams):
    """Each stream is text such as "b1 e2": begins and ends with their times, and perhaps :id."""
    trace = Trace()
    work = trace.type("work")
    for text in streams:
        stream = trace.stream()
        for word in text.split():
            time, _, id = word[1:].partition(":")
            stream.event(2 * work + (word[0] == "e"), int(time), int(id or 0))
    return dump(trace.write("run-0.prof"))


@pytest.mark.parametrize("streams, spans, errors", [
    (["b1 b2 e3 e4"], [(1, 4), (2, 3)], []),
    (["b1 e4", "e2 b3"], [(1, 2), (3, 4)], []),
    (["b1", "e2"], [(1, 2)], []),
    (["b1 e2 e3"], [(1, 2)], [(3, "end without a begin")]),
    (["b1 b2 e3"], [(2, 3)], [(1, "begin without an end")]),
    (["b1", "b2", "e3 e4"], [(1, 3), (2, 4)], []),
    (["b1", "b2 e3", "e4"], [(1, 4), (2, 3)], []),
    (["b1:1 b2:2 e3:1 e4:2"], [(1, 3), (2, 4)], []),
    (["e5", "b5"], [(5, 5)], []),
    (["e5:2", "b1:1 e5:1 b5:2"], [(1, 5), (5, 5)], []),
    (["e5:3", "e5:2 b5:3", "b1:1 e5:1 b5:2"], [(1, 5), (5, 5), (5, 5)], []),
    (["e5:1", "e5:2"], [], [(5, "end without a begin")] * 2),
])
def test_cases(streams, spans, errors):
    items = read(*streams)
    assert times(items) == spans
    assert [(error["time"], error["reason"]) for error in items["error"]] == errors
    assert ("could not be paired" in items["stderr"]) == bool(errors)


def by_the_rule(events):
    opened, spans, unpaired = [], [], []
    for time, stream, is_end, key in events:
        same = [begin for begin in opened if begin[2] == key]
        own = [begin for begin in same if begin[1] == stream]
        if not is_end:
            opened.append((time, stream, key))
        elif same:
            begin = own[-1] if own else same[0]
            opened.remove(begin)
            spans.append((begin[0], time, begin[1], stream))
        else:
            unpaired.append(time)
    return sorted(spans), sorted(unpaired + [begin[0] for begin in opened])


@pytest.mark.parametrize("seed", range(8))
def test_random_events_follow_the_rule(seed):
    pick = random.Random(seed).randrange
    trace = Trace(buffer_size=512)
    types = [trace.type(name, "time{int64_t}", 8) for name in "ab"]
    streams = [trace.stream() for _ in range(1 + seed)]
    events = [(time, time % len(streams) if time < 9 else pick(len(streams)), pick(2),
               (types[pick(2)], pick(2), pick(1 + seed))) for time in range(1, 3000)]
    for time, stream, is_end, (type, taskpool, id) in events:
        streams[stream].event(2 * type + is_end, time, id, taskpool, trace.pack("q", time))
    items = dump(trace.write("run-0.prof"))
    spans, unpaired = by_the_rule(events)
    assert [(s["at_begin"]["time"], s["at_end"]["time"], s["stream"], s["end_stream"])
            for s in items["span"]] == spans
    assert times(items) == [span[:2] for span in spans]
    assert [span["row"] for span in items["span"]] == list(range(len(spans)))
    assert [error["payload"]["time"] for error in items["error"]] == unpaired


def test_spans_that_outlast_the_window():
    """Large payloads fill the window with few spans."""
    trace = Trace(buffer_size=1 << 17)
    large = trace.type("large", "text{char[60000]}", 60000)
    outer = trace.type("outer", "text{char[70]}", 70)
    worker, other = trace.stream(), trace.stream()
    texts = [(f"{i} ends" * 9).encode().ljust(70, b"\0") for i in range(3)]
    for i in range(4):
        other.begin(outer, 1 + i, i, payload=bytes(70))
    for i in range(1000):
        worker.span(large, 10 + 2 * i, 11 + 2 * i, i)
        if i in (5, 600):
            worker.end(outer, 11 + 2 * i, 1 if i == 5 else 2, payload=texts[1 if i == 5 else 2])
    other.end(outer, 5000, 0, payload=texts[0])
    items = dump(trace.write("run-0.prof"))
    inner = [(10 + 2 * i, 11 + 2 * i) for i in range(1000)]
    assert times(items) == [(1, 5000), (2, 21), (3, 1211)] + inner
    assert [span["at_end"]["text"] for span in items["span"][:3]] == [
        f"{i} ends" * 9 for i in range(3)]
    assert [span["end_stream"] for span in items["span"][:3]] == [1, 0, 0]
    assert [span["row"] for span in items["span"]] == list(range(1003))
    assert [error["id"] for error in items["error"]] == [3]


def test_payloads_are_exact_and_absent_is_not_zero():
    trace = Trace()
    odd = trace.type("odd", "a{int8_t};b{int64_t};c{int16_t}", 24)
    stream = trace.stream()
    payload = trace.pack("b7xqh6x", -1, -2**63, 0)
    for i, (first, last) in enumerate([(payload, None), (None, payload), (payload, payload),
                                       (None, None)]):
        stream.span(odd, 2 * i + 1, 2 * i + 2, at_begin=first, at_end=last)
    value = {"a": -1, "b": -2**63, "c": 0}
    assert [(span.get("at_begin"), span.get("at_end"), span["flags"])
            for span in dump(trace.write("run-0.prof"))["span"]] == [
        (value, None, 1), (None, value, 0), (value, value, 1), (None, None, 0)]


def test_selection_keeps_overlapping_spans_whole():
    for rank in range(3):
        trace = busy_trace(rank, streams=1, spans=10)
        trace.stream().span(trace.type("a, b"), 1, 2000)
        trace.write(f"run-{rank}.prof")
    items = dump(".", "--from", "251ns", "--to", "0.401us", "--ranks", "1-2", "--types", "x,app::*")
    assert [(s["rank"], s["row"], s["id"]) for s in items["span"]] == [
        (1, 0, 2), (1, 1, 3), (1, 2, 4), (2, 3, 2), (2, 4, 3), (2, 5, 4)]
    assert 'no type matches "x"' in items["stderr"]
    assert times(dump("run-0.prof", "--types", "a, b", "--from", "1us")) == [(1, 2000)]
    assert "none of this run's files" in run("dbpreader", "dump", ".", "--ranks", "7",
                                             status=1).stderr
