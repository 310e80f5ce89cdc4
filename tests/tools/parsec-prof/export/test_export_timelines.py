"""The perfetto, chrome, paje and otf2 exports, each read back by someone else's program."""

from collections import Counter
from itertools import combinations
from pathlib import Path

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


def one_stream(spans):
    """A trace of (name, begin, end), whose ids are their positions."""
    trace = Trace()
    stream, kinds = trace.stream(), {name: trace.type(name) for name in {s[0] for s in spans}}
    for time, is_end, number in sorted((span[1 + is_end], is_end, number)
                                       for number, span in enumerate(spans) for is_end in (0, 1)):
        stream.event(2 * kinds[spans[number][0]] + is_end, time, number)
    return trace.write("run-0.prof")


@formats("pftrace", "json")
def test_deep_nesting_goes_on_in_further_lanes(suffix):
    spans = [("call", 1 + depth, 9000 - 3 * depth) for depth in range(1300)]
    timeline = convert(suffix, one_stream(spans))
    assert sorted(span[1:] for span in timeline.spans) == spans
    assert sorted(Counter(piece.lane for piece in timeline.slices).values()) == [50] + [250] * 5


@formats("otf2")
def test_otf2_of_many_overlapping_spans_has_few_files(suffix):
    spans = [("ab"[i % 2], 1 + i, 40_000 + 2 * i) for i in range(30_000)]
    said = export("out.otf2", one_stream(spans)).stderr
    assert len(list(Path("out").iterdir())) == 2 * (1 + 128 + 2) and "29871 spans overlap" in said
    slices = read_otf2("out.otf2").slices
    assert sorted((piece.name, piece.end) for piece in slices) == \
        sorted((name, end) for name, _, end in spans)
    assert {piece.args["id"]: (piece.name, piece.begin,
                               piece.begin + piece.args.get("duration", piece.end - piece.begin))
            for piece in slices} == dict(enumerate(spans))
    assert run("otf2-print", "-G", "out.otf2").stdout.count('(shared)" <') == 2


@formats("otf2")
def test_otf2_streams_share_one_budget_of_lanes(suffix):
    trace = Trace()
    kind = trace.type("a")
    for number in range(300):
        stream = trace.stream()
        for time in range(200):
            stream.event(2 * kind + time // 100, 1 + time, 100 * number + time % 100)
    export("out.otf2", trace.write("run-0.prof"))
    assert len(list(Path("out").iterdir())) == 2 * 300 * (1 + 3 + 1)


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
