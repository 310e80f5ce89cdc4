"""The perfetto, chrome, paje and otf2 exports, each read back by someone else's program."""

from collections import Counter
from itertools import combinations

import pytest
import scenes
from export_readers import read_chrome, read_csv, read_otf2, read_paje, read_perfetto
from harness import SHARED, needs_shared, run
from pbt import Trace
from scenes import export, needs, relative

READERS = {"pftrace": read_perfetto, "json": read_chrome, "paje": read_paje, "otf2": read_otf2}
HAS_OTF2 = "not in this build" not in run("parsec-prof", "export", "--help").stdout
MARKS = {"pftrace": [needs("protoc")], "json": [], "paje": [needs("pj_dump")],
         "otf2": [needs("otf2-print"), pytest.mark.skipif(not HAS_OTF2, reason="no libotf2")]}


def formats(*suffixes):
    return pytest.mark.parametrize(
        "suffix", [pytest.param(suffix, marks=MARKS[suffix]) for suffix in suffixes or READERS])


def convert(suffix, *args, **options):
    export(f"out.{suffix}", *args, **options)
    timeline = READERS[suffix](f"out.{suffix}")
    assert not any(timeline.stacks.values())
    return timeline


def microseconds(timeline, time):
    return (time - min(piece.begin for piece in timeline.slices)) / 1000


@formats()
def test_spans_marks_and_counters(suffix):
    timeline = convert(suffix, *scenes.story())
    marks = [piece for piece in timeline.slices + timeline.instants if piece.name == "note"]
    assert [microseconds(timeline, mark.begin) for mark in marks] == [210]
    assert relative([span for span in timeline.spans if span[1] != "note"]) == scenes.STORY
    values = {(name, microseconds(timeline, time)): value for name, time, value in timeline.values}
    assert values == {("queue", 0): 3, ("queue", 250): 1.5, ("cycles/s", 0): 5e7,
                      ("cycles/s", 100): 1.5e8, ("cycles/s", 300): 0, ("misses/s", 100): 0,
                      ("misses/s", 300): 0}


@formats()
def test_links_become_flows(suffix):
    timeline = convert(suffix, *scenes.story())
    flows = sorted((source, microseconds(timeline, leaves), target, microseconds(timeline, arrives))
                   for source, leaves, target, arrives in timeline.flows)
    between_begins = [(0, 0, 0, 100), (0, 0, 0, 120), (0, 100, 1, 400)]
    dependencies = {"otf2": [], "paje": [(0, 100, 0, 100), (0, 100, 0, 120), (0, 300, 1, 400)]}
    assert flows == dependencies.get(suffix, between_begins) + [(0, 310, 1, 380)]


@formats("pftrace", "json", "otf2")
def test_payloads(suffix):
    timeline = convert(suffix, *scenes.story())
    args = {(piece.name, piece.args.get("id")): piece.args
            for piece in timeline.slices + timeline.instants}
    assert args["potrf", 0] == {"id": 0, "taskpool_id": 1, "k": 8, "k_start": 7, "label": "after",
                                "label_start": "before", "cycles": 5000}
    big = str(2**64 - 2) if suffix == "json" else 2**64 - 2
    assert args["gemm", 1] == {"id": 1, "taskpool_id": 1, "k": -1, "rate": 0.25, "big": big,
                               "cycles": 30000, "misses": 0}
    assert args["note", 5]["text"] == "halfway"


@formats()
def test_spans_that_do_not_nest_get_lanes(suffix):
    files, spans = scenes.tangle()
    timeline = convert(suffix, *files)
    assert relative(timeline.spans) == spans
    for a, b in combinations(sorted(timeline.slices, key=lambda s: (s.begin, -s.end)), 2):
        assert a.lane != b.lane or b.begin >= a.end or b.end <= a.end
    assert 2 < len({piece.lane for piece in timeline.slices}) < 80


@formats()
def test_names_stay_text(suffix):
    names = [piece.name for piece in sorted(convert(suffix, *scenes.hostile()).slices,
                                            key=lambda piece: piece.begin)]
    expected = [name.decode(errors="replace") for name in scenes.HOSTILE]
    if suffix != "json":
        expected[4:6] = [r"two\nlines \x1B[2J\x07", r"bad \xFF\xFE bytes"]
    if suffix == "paje":
        expected = [name.replace('"', "'") for name in expected]
    assert names == expected


@formats()
def test_names_that_repeat_or_are_empty(suffix):
    files = []
    for rank in range(2):
        trace = Trace(rank)
        for name in ("", "same", "same"):
            stream = trace.stream(name)
            stream.span(trace.type(name, "x{int8_t}", 1 + rank), 10, 20)
        files.append(trace.write(f"run-{rank}.prof"))
    assert len({piece.lane for piece in convert(suffix, *files).slices}) == 6


@formats()
def test_a_killed_run_shows_what_was_running(suffix):
    timeline = convert(suffix, *scenes.killed(), status=3)
    everything = timeline.slices + timeline.instants
    assert Counter(piece.name for piece in everything) == \
        {"potrf": 2, "gemm": 1, "note": 1, "not recorded": 1}
    (running,) = (piece for piece in everything if piece.name == "gemm")
    assert running.end - running.begin >= 5e6
    if suffix != "paje":
        assert (running.args["state"], running.args["k"]) == ("unfinished", 42)


@formats()
def test_selections(suffix):
    files = scenes.story()
    assert relative(convert(suffix, "--ranks", "1", "--types", "g*", *files).spans) == \
        [(1, "gemm", 0, 100)]
    assert convert(suffix, "--from", "1h", *files).spans == []


@needs_shared
@formats()
@pytest.mark.parametrize("name", ["async", "pingpong", "stencil"])
def test_real_traces_of_parsec(suffix, name):
    folder = SHARED / "traces" / name
    totals = Counter()
    for _, kind, begin, end in convert(suffix, *folder.glob("*.prof")).spans:
        totals.update({(kind, "spans"): 1, (kind, "total_ns"): end - begin})
    assert totals == {(row["type"], column): int(row[column])
                      for row in read_csv(folder / "types.csv") for column in ("spans", "total_ns")}


@needs_shared
@formats()
def test_aligned_messages_run_forwards(suffix):
    flows = convert(suffix, "--align", *(SHARED / "traces/stencil").glob("*.prof")).flows
    assert len(flows) == 30 and all(leaves <= arrives for _, leaves, _, arrives in flows)
