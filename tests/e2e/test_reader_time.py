"""One time axis for ranks on several machines. The traces are recorded here, and then moved."""

import struct
from pathlib import Path

import native
import pytest
from reading import Script, dump, times

SECOND, DAY = 10**9, 86400 * 10**9
NOON = 20_000 * DAY
IDENTITY, CLOCK = 1, 2


def meta(kind, numbers, texts):
    body = struct.pack(f"<{len(numbers)}q", *numbers) + b"".join(text + b"\0" for text in texts)
    body += bytes(-len(body) % 8)
    return struct.pack("<IHBB", 8 + len(body), kind, len(numbers), len(texts)) + body


def move(path, boot, start, wall, step):
    """Makes the trace start at these two times of `boot`; then its wall clock jumps by `step`."""
    def moved(kind, numbers, texts):
        if kind == IDENTITY:
            return meta(kind, (*numbers[:3], start, wall), [*texts[:4], boot.encode(), texts[5]])
        if kind == CLOCK:
            return meta(kind, (*numbers[:2], wall + step), texts)
        return None

    def rewrite(block):
        body, at = b"", 0
        for record in native.metas(block):
            size = int.from_bytes(block.body[at:at + 4], "little")
            body += (moved(*record) or block.body[at:at + size])
            at += size
        return block._replace(body=body)

    data = path.read_bytes()
    path.write_bytes(data[:native.PREAMBLE] + b"".join(
        native.encode(rewrite(block) if block.kind == native.META else block)
        for block in native.blocks(data)))


def write_rank(rank, boot, uptime, wall, step=0, syncs=(), nb_ranks=2):
    """A rank with one span, from 100 to 300 ns after its start."""
    script = Script(rank, nb_ranks, origin=uptime)
    script.span(100, 300, (script.type("task"), 0, 0))
    for local, reference in syncs:
        script.call("sync", local, reference - uptime)
    script.write()
    move(Path(f"run-{rank}.prof"), boot, uptime, wall, step)


def spans_from(*starts):
    return [(start + 100, start + 300) for start in starts]


@pytest.mark.parametrize("step", [0, -3600 * SECOND])
@pytest.mark.parametrize("late", [0, 1])
def test_machines_are_related_by_their_wall_clocks_at_the_start(late, step):
    starts = [5 * SECOND * (rank == late) for rank in range(2)]
    write_rank(0, "a", 400 * DAY, NOON + starts[0], step)
    write_rank(1, "b", 60 * SECOND, NOON + starts[1])
    assert times(dump(".")) == spans_from(*starts)
    assert times(dump(".", "--ranks", late)) == spans_from(5 * SECOND)


def test_a_wall_clock_that_steps_back_between_two_starts_on_one_machine():
    write_rank(0, "a", DAY, NOON)
    write_rank(1, "a", DAY + 5 * SECOND, NOON - 3600 * SECOND)
    assert times(dump(".")) == spans_from(0, 5 * SECOND)


def test_ranks_without_a_boot_id_share_no_clock():
    write_rank(0, "", DAY, NOON)
    write_rank(1, "", 2 * DAY, NOON + 5 * SECOND)
    assert times(dump(".")) == spans_from(0, 5 * SECOND)


def write_synchronised():
    """Machine b's wall clock is an hour behind, which only rank 1's measurement shows."""
    write_rank(0, "a", DAY, NOON, syncs=[(0, 7 * DAY)], nb_ranks=3)
    write_rank(1, "b", 2 * DAY, NOON - 3600 * SECOND, syncs=[(0, 7 * DAY + SECOND)], nb_ranks=3)
    write_rank(2, "b", 2 * DAY + SECOND, NOON - 3599 * SECOND, nb_ranks=3)


def test_a_measured_offset_wins_and_holds_for_its_whole_machine():
    write_synchronised()
    assert times(dump(".")) == spans_from(0, SECOND, 2 * SECOND)


@pytest.mark.parametrize("ranks", [[0], [1], [0, 2]])
def test_choosing_ranks_does_not_move_measured_times(ranks):
    write_synchronised()
    chosen = dump(".", "--ranks", ",".join(map(str, ranks)))
    assert times(chosen) == spans_from(*(rank * SECOND for rank in ranks))


def write_exchange(delays, nb_ranks=2):
    """Synchronised ranks on their own machines. Each (from, to, delay) is a message as it looks."""
    for rank in range(nb_ranks):
        script = Script(rank, nb_ranks, origin=DAY)
        script.call("sync", 0, 0)
        for tag, (source, target, delay) in enumerate(delays, 1):
            if rank == source:
                script.message("send", tag * 10**6, target, tag)
            if rank == target:
                script.message("receive", tag * 10**6 + delay, source, tag)
        script.write()
        move(Path(f"run-{rank}.prof"), f"boot {rank}", DAY, NOON, 0)


def delays_of(items):
    links = sorted(items["link"], key=lambda link: link["from"]["time"])
    return [link["to"]["time"] - link["from"]["time"] for link in links]


def test_align_corrects_a_measured_offset_just_enough():
    write_exchange([(0, 1, -20_000), (1, 0, 50_000)])
    assert delays_of(dump(".")) == [-20_000, 50_000]
    aligned = dump(".", "--align")
    assert delays_of(aligned) == [0, 30_000] and not aligned["stderr"]


def test_align_spreads_an_error_that_no_offset_removes():
    write_exchange([(0, 1, -20_000), (1, 0, 18_000)])
    aligned = dump(".", "--align")
    assert delays_of(aligned) == [-1000, -1000] and "up to 1000 ns before" in aligned["stderr"]


def test_align_spreads_the_error_of_a_ring():
    write_exchange([(0, 1, -30_000), (1, 2, 27_000), (2, 0, 0)], nb_ranks=3)
    assert -2100 <= min(delays_of(dump(".", "--align"))) <= -1000
