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
    """A rank with one span, from 100 to 300 ns after its start. Each sync is the time since
    that start, the reference's time, and perhaps the reference's rank."""
    script = Script(rank, nb_ranks, origin=uptime)
    script.span(100, 300, (script.type("task"), 0, 0))
    for local, reference, *named in syncs:
        script.call("sync_with" if named else "sync", local, reference - uptime, *named)
    script.write()
    move(Path(f"run-{rank}.prof"), boot, uptime, wall, step)


def axis_of(items):
    return items["run"][0]["time_axis"] if items["run"] else "shared"


def spans_from(*starts):
    return [(start + 100, start + 300) for start in starts]


@pytest.mark.parametrize("step", [0, -3600 * SECOND])
@pytest.mark.parametrize("late", [0, 1])
def test_machines_are_related_by_their_wall_clocks_at_the_start(late, step):
    starts = [5 * SECOND * (rank == late) for rank in range(2)]
    write_rank(0, "a", 400 * DAY, NOON + starts[0], step)
    write_rank(1, "b", 60 * SECOND, NOON + starts[1])
    assert times(dump(".")) == spans_from(*starts)
    assert (axis_of(dump(".")), axis_of(dump(".", "--ranks", late))) == ("wall_clock", "shared")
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
    assert axis_of(dump(".")) == "shared"


@pytest.mark.parametrize("ranks", [[0], [1], [0, 2]])
def test_choosing_ranks_does_not_move_measured_times(ranks):
    write_synchronised()
    chosen = dump(".", "--ranks", ",".join(map(str, ranks)))
    assert times(chosen) == spans_from(*(rank * SECOND for rank in ranks))


def write_pair(first, boots, uptimes, wall, nb_ranks=4):
    """Two ranks that start a second apart, and measure against the first of them. The wall clock
    of the second is an hour behind."""
    write_rank(first, boots[0], uptimes[0], wall, 0, [(0, uptimes[0], first)], nb_ranks)
    write_rank(first + 1, boots[1], uptimes[1], wall - 3599 * SECOND, 0,
               [(0, uptimes[0] + SECOND, first)], nb_ranks)


@pytest.mark.parametrize("boots", ["cd", "ad"], ids=["other machines", "a time namespace"])
def test_groups_with_different_references_are_related_by_wall_clocks(boots):
    write_pair(0, "ab", [DAY, 2 * DAY], NOON)
    write_pair(2, boots, [3 * DAY, 4 * DAY], NOON + 2 * SECOND)
    items = dump(".")
    assert times(items) == spans_from(0, SECOND, 2 * SECOND, 3 * SECOND)
    assert "2 separate groups, one of them with rank 2" in items["stderr"]
    assert axis_of(items) == "wall_clock"
    assert times(dump(".", "--ranks", 3)) == spans_from(3 * SECOND)


def test_groups_that_share_a_machine_are_joined_by_its_clock():
    """Ranks 1 and 3 share machine b, whose wall clock is set by 0.1 ms between their starts."""
    write_pair(0, "ab", [DAY, 2 * DAY], NOON)
    write_pair(2, "cb", [3 * DAY, 2 * DAY + 2 * SECOND], NOON + 2 * SECOND + 100_000)
    items = dump(".")
    assert times(items) == spans_from(0, SECOND, 2 * SECOND, 3 * SECOND) and not items["stderr"]


def test_measurements_are_followed_from_rank_to_rank():
    """Rank 0 measured against 1, 2 against 1 and 3, and 4 against 3. No wall clock is right."""
    references = [[1], [], [1, 3], [], [3]]
    for rank, others in enumerate(references):
        syncs = [(0, (other + 1) * DAY + (rank - other) * SECOND, other) for other in others]
        write_rank(rank, f"boot {rank}", (rank + 1) * DAY, NOON - rank * DAY, 0, syncs, 5)
    items = dump(".")
    assert times(items) == spans_from(*range(0, 5 * SECOND, SECOND)) and not items["stderr"]


def test_the_drift_of_a_reference_reaches_those_who_measured_against_it():
    """The clock that ranks 1 and 2 have runs at half the speed of rank 0's."""
    write_rank(0, "a", DAY, NOON, 0, [(0, DAY, 0)], 3)
    write_rank(1, "b", 2 * DAY, NOON, 0, [(0, DAY, 0), (1000, DAY + 2000, 0)], 3)
    write_rank(2, "c", 3 * DAY, NOON, 0, [(0, 2 * DAY, 1)], 3)
    assert times(dump(".")) == [(100, 300), (200, 600), (200, 600)]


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
    assert axis_of(aligned) == "aligned"


def test_align_leaves_a_right_measurement_as_it_is():
    write_exchange([(0, 1, 20_000), (1, 0, 50_000)])
    aligned = dump(".", "--align")
    assert delays_of(aligned) == [20_000, 50_000] and axis_of(aligned) == "shared"


def test_align_spreads_an_error_that_no_offset_removes():
    write_exchange([(0, 1, -20_000), (1, 0, 18_000)])
    aligned = dump(".", "--align")
    assert delays_of(aligned) == [-1000, -1000] and "up to 1000 ns before" in aligned["stderr"]


def test_align_spreads_the_error_of_a_ring():
    write_exchange([(0, 1, -30_000), (1, 2, 27_000), (2, 0, 0)], nb_ranks=3)
    assert -2100 <= min(delays_of(dump(".", "--align"))) <= -1000
