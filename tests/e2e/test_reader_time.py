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
