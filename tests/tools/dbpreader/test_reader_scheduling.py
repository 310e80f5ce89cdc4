"""Lives and scheduling in traces whose records are given, so that every figure is known."""

import struct
from pathlib import Path

import native
from reading import Script, dump

PROGRAM, THREAD, SCHEDULING = 13, 14, 15


def write(script, records):
    """Adds meta records, each a kind and its numbers, to the script's trace."""
    script.write()
    path = Path(f"run-{script.lines[0][1]}.prof")
    last = list(native.blocks(path.read_bytes()))[-1]
    body = b"".join(struct.pack(f"<IHBB{len(numbers)}q", 8 + 8 * len(numbers), kind, len(numbers),
                                0, *numbers) for kind, *numbers in records)
    added = last._replace(sequence=last.sequence + 1, first=2**40, records=len(records), body=body)
    path.write_bytes(path.read_bytes() + native.encode(added))


def intervals_of(readings):
    """Each reading is a time, the two totals and whether it is a first one."""
    script = Script()
    script.span(0, 1000, (script.type("work"), 0, 0))
    write(script, [(SCHEDULING, 0, script.origin + time, *rest) for time, *rest in readings])
    items = dump("run-0.prof")
    zero = items["span"][0]["begin"]
    return [(i["begin"] - zero, i["end"] - zero, i["on_cpu"], i["in_queue"])
            for i in items["scheduling"]]


def test_a_long_wait_goes_back_to_the_intervals_that_it_took():
    readings = [(0, 7, 3, 1), (100, 37, 3, 0), (200, 37, 3, 0), (300, 97, 193, 0)]
    assert intervals_of(readings) == [(0, 100, 30, 50), (100, 200, 0, 100), (200, 300, 60, 40)]


def test_what_has_no_room_before_goes_later_but_not_to_another_thread():
    readings = [(0, 0, 0, 1), (100, 110, 150, 0), (200, 110, 150, 0),
                (500, 5, 5, 1), (600, 15, 5, 0)]
    assert intervals_of(readings) == [(0, 100, 100, 0), (100, 200, 10, 90), (500, 600, 10, 0)]


def test_alignment_moves_them_with_the_spans():
    origin = Script().origin
    for rank, (way, time) in enumerate([("send", 900), ("receive", 100)]):
        script = Script(rank, 2, origin=origin)
        task = (script.type("work"), 0, 0)
        script.span(0, 1000, task)
        script.message(way, time, 1 - rank, task=task)
        write(script, [(PROGRAM, origin - 50, origin + 2000),
                       (THREAD, 0, origin - 5, origin + 1500),
                       (SCHEDULING, 0, origin, 0, 0, 1), (SCHEDULING, 0, origin + 1000, 600, 1)])
    begins = []
    for flags in ([], ["--align"]):
        items = dump(*flags, "run-0.prof", "run-1.prof")
        zero = items["span"][1]["begin"]
        begins.append(zero - items["span"][0]["begin"])
        assert [(items[kind][1]["begin"] - zero, items[kind][1]["end"] - zero)
                for kind in ("program", "thread", "scheduling")] == [(-50, 2000), (-5, 1500),
                                                                     (0, 1000)]
    assert begins[0] == 0 and begins[1] >= 800
