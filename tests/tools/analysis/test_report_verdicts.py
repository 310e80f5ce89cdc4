"""The verdict and its advice, on runs with supplied times that each have one bottleneck."""

import pytest
from report_tools import COMMUNICATION, RUNTIME, US, WAIT, Run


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


def descheduled(played):
    two_workers(played, 190 * US, lambda id: 4000 * US if id % 25 == 9 else 2 * US)


def slow_to_hand_out(played):
    """Loses as much time as descheduled(), but a little before each task."""
    two_workers(played, 190 * US, lambda id: 162 * US)


def polling(played):
    """A few short tasks, between which the runtime turns in a loop."""
    task, poll, stream = played.type("task"), played.type("poll", RUNTIME), played.stream()
    for id in range(300):
        stream.span(poll if id % 50 else task, 40 * US * id, 40 * US * id + 35 * US, id)


def uneven_loop(played):
    task, streams = played.type("share"), [played.stream(), played.stream()]
    before = []
    for step in range(10):
        begin = 1000 * US * step
        shares = [stream.span(task, begin, begin + length * US, 2 * step + side)
                  for side, (stream, length) in enumerate(zip(streams, (1000, 100)))]
        for source in before:
            for target in shares:
                streams[0].link(source, target)
        before = shares


def seesaw(played):
    """Between barriers, first one worker has all the work and then the other."""
    task, barrier = played.type("task"), played.type("barrier", WAIT)
    streams = [played.stream(), played.stream()]
    root = streams[0].span(task, 0, 1, 2)
    for side, stream in enumerate(streams):
        stream.link(root, stream.span(task, 1, 10_010 * US + side, side))
        for phase in range(10):
            arrival = 1000 * phase + (999 if phase % 2 == side else 10)
            stream.span(barrier, arrival * US, 1000 * (phase + 1) * US)


def balanced(played):
    two_workers(played, 190 * US, lambda id: 2 * US)


@pytest.mark.parametrize(
    "program, bound, advice",
    [
        (chain, "critical_path", "The place is step. The longest chain takes 10.0 ms"),
        (uneven, "imbalance", "more evenly over the ranks"),
        (tiny, "runtime_overhead", "fewer and larger tasks"),
        (chatty, "communication", "fewer messages"),
        (descheduled, "unexplained", "They may have been off the CPU"),
        (slow_to_hand_out, "runtime_overhead", "fewer and larger tasks"),
        (polling, "runtime_overhead", "Look at poll, which takes 10.3 ms in 294 spans"),
        (uneven_loop, "imbalance", "The slowest worker spends 10.0 ms there"),
        (seesaw, "imbalance", "wait for one another in turn"),
        (balanced, "work", "add workers"),
    ],
)
def test_the_verdict(program, bound, advice):
    played = Run()
    program(played)
    result = played.report()
    assert result["bound"] == bound and advice in result["verdict"]


def test_rare_stalls_stay_out_of_predictions():
    played = Run()
    two_workers(played, 190 * US, lambda id: 1000 * US if id == 9 else 2 * US)
    overhead = played.report("--workers", 8)["model"]["task_overhead_ns"]
    assert overhead == pytest.approx(2 * US, rel=0.05)


def test_waiting_for_an_input_is_no_stall():
    played = Run()
    task, one, two = played.type("task"), played.stream(), played.stream()
    one.link(one.span(task, 0, 9000 * US, 1), two.span(task, 9400 * US, 9500 * US, 2))
    two.span(task, 0, 2000 * US, 3)
    breakdown = played.report()["breakdown"]
    assert (breakdown["stalled_workers_ns"], breakdown["runtime_overhead_ns"]) == (0, 400 * US)


def test_our_own_traces_need_no_dot_files():
    played = Run()
    task, stream = played.type("task"), played.stream()
    for id in range(2):
        stream.span(task, 1000 * US * id, 1000 * US * id + US, id)
    assert played.report()["findings"][0]["advice"].endswith("Record the links between tasks.")


def test_a_chain_is_named_before_what_hangs_off_it():
    played = Run()
    panel, update = played.type("panel"), played.type("update")
    one, two, *_ = (played.stream() for _ in range(4))
    before = None
    for id in range(24):
        begin = 10_000 * US * id
        step = one.span(panel, begin, begin + 10_000 * US, id)
        one.link(step, two.span(update, begin + 10_000 * US, begin + 18_000 * US, id))
        if before:
            one.link(before, step)
        before = step
    first = played.report()["findings"][0]
    assert (first["cause"], first["where"]) == ("critical_path", "panel; update")
