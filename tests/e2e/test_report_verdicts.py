"""The verdict and its advice, on runs with supplied times that each have one bottleneck."""

import pytest
from report_tools import COMMUNICATION, RUNTIME, US, Run


def two_workers(played, length, gap, count=200, role=None):
    """Each has a row of tasks that need only the first. `gap` gives the time before each."""
    task, between = played.type("task"), role and played.type("between", role)
    streams = [played.stream(), played.stream()]
    root = streams[0].span(task, 0, 1, 2 * count)
    for side, stream in enumerate(streams):
        time = 1
        for id in range(count):
            if role:
                stream.span(between, time, time + gap(id))
            time += gap(id) + length
            stream.link(root, stream.span(task, time - length, time, 2 * id + side))


def chain(played):
    step, side = played.type("step"), played.type("side")
    one, two = played.stream(), played.stream()
    before = one.span(step, 0, 500 * US)
    for id in range(1, 20):
        begin = 502 * US * id
        one.link(before, two.span(side, begin, begin + 10 * US, id))
        after = one.span(step, begin, begin + 500 * US, id)
        one.link(before, after)
        before = after


def uneven(played):
    task, streams = played.type("task"), [played.stream(0), played.stream(1)]
    total = streams[0].span(task, 10_100 * US, 10_101 * US, 1000)
    for stream, count in zip(streams, (10, 100)):
        for id in range(count):
            stream.link(stream.span(task, 100 * US * id, 100 * US * (id + 1), id), total)


def tiny(played):
    two_workers(played, 100, lambda id: 900, role=RUNTIME)


def chatty(played):
    task, exchange = played.type("task"), played.type("exchange", COMMUNICATION)
    streams, before = [played.stream(0), played.stream(1)], None
    for id in range(40):
        stream, begin = streams[id % 2], 1000 * US * id
        after = stream.span(task, begin, begin + 20 * US, id)
        if before:
            stream.span(exchange, begin - 980 * US, begin, id)
            stream.link(before, after, size=1 << 20)
        before = after


def balanced(played):
    two_workers(played, 190 * US, lambda id: 2 * US)


@pytest.mark.parametrize(
    "program, bound, advice",
    [
        (chain, "critical_path", "speed up or split step"),
        (uneven, "imbalance", "more evenly over the ranks"),
        (tiny, "runtime_overhead", "fewer and larger tasks"),
        (chatty, "communication", "fewer messages"),
        (balanced, "work", "add workers"),
    ],
)
def test_the_verdict(program, bound, advice):
    played = Run()
    program(played)
    result = played.report()
    assert result["bound"] == bound and advice in result["verdict"]
