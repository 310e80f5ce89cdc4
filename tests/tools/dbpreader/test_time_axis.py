"""Each output says which time axis it has, and viewers get the report's."""

import json
import re
import struct
from pathlib import Path

import pandas
import pytest
import scenes
from converted import convert, needs_prof2h5
from export_readers import read_csv, read_dot
from harness import run
from pbt import Trace
from reading import dump
from scenes import export, needs
from test_export_timelines import convert as read_timeline
from test_export_timelines import formats

LATE = 1_000_000
TEXTS = {"aligned": "Time axis: ranks are aligned by their messages",
         "per_rank": "Time axis: each rank counts from its own start"}

# Rank 1 starts LATE after rank 0. Its task begins at 5000 by its own clock.
AXES = pytest.mark.parametrize("flags, axis, begin", [([], "aligned", LATE + 5000),
                                                      (["--no-align"], "per_rank", 5000)])


def write_ranks(count=2):
    """In PaRSEC's format. Ranks 0 and 1 send each other a message that takes 100 ns."""
    fields = "src{int32_t};dst{int32_t};tid{int64_t}"
    for rank in range(count):
        trace, start = Trace(rank), LATE if rank == 0 else 0
        kinds = [trace.type(f"MPI_DATA_PLD_{way}", fields, 16) for way in ("SND", "RCV")]
        network = trace.stream("Comm thread")
        for source in range(2 if rank < 2 else 0):
            sent = start + 1000 * (1 + source)
            network.span(kinds[source != rank], sent, sent + 100,
                         at_begin=struct.pack("<iiq", source, 1 - source, 0))
        trace.stream().span(trace.type(f"app::task{rank}"), start + 5000, start + 6000)
        trace.write(f"run-{rank}.prof")
    return sorted(Path().glob("run-*.prof"))


def report(*args):
    return json.loads(run("parsec-prof", "report", "--json", *args).stdout)


@AXES
def test_the_report(flags, axis, begin):
    traces = write_ranks()
    figures = report(*flags, *traces)
    assert figures["time_axis"] == axis
    assert [row["begin_ns"] for row in figures["slowest"] if row["rank"] == 1] == [begin]
    assert TEXTS[axis] in " ".join(run("parsec-prof", "report", *flags, *traces).stdout.split())
    diff = ["parsec-prof", "diff", *flags, ".", "."]
    assert json.loads(run(*diff, "--json").stdout)["b"]["time_axis"] == axis
    assert TEXTS[axis] in " ".join(run(*diff).stdout.split())


def test_the_other_axes():
    traces = write_ranks(3)
    assert report(*traces)["time_axis"] == "partly_aligned"
    assert report("--ranks", "0,2", *traces)["time_axis"] == "per_rank"
    assert report("--ranks", "1", *traces)["time_axis"] == "shared"
    assert report(*scenes.story())["time_axis"] == "shared"


@formats()
@AXES
def test_timelines(suffix, flags, axis, begin):
    timeline = read_timeline(suffix, *flags, *write_ranks())
    assert [piece.begin for piece in timeline.slices if piece.name == "app::task1"] == [begin]
    delays = [arrives - leaves for _, leaves, _, arrives in timeline.flows]
    assert (delays == [100, 100]) == (axis == "aligned")
    if suffix == "otf2":
        said = run("otf2-print", "--show-info", "out.otf2").stdout
        assert re.search(rf"PARSEC_PROF::TIME_AXIS\s+Property value +{axis}", said)
    else:
        said = Path(f"out.{suffix}").read_text(errors="replace")
    assert TEXTS[axis] in said


@needs("dot")
@AXES
def test_dot(flags, axis, begin):
    export("out.dot", *flags, *write_ranks())
    assert [int(node["begin"]) for node in read_dot("out.dot")[0]
            if "task1" in node["label"]] == [begin]
    graph = json.loads(run("dot", "-Tjson", "out.dot").stdout)
    assert graph["time_axis"] == axis and graph["label"].endswith(TEXTS[axis])


# Tables keep the times of the traces, unless they are told otherwise.
TABLE_AXES = pytest.mark.parametrize("flags, axis, begin", [(["--align"], "aligned", LATE + 5000),
                                                            ([], "per_rank", 5000)])


@TABLE_AXES
def test_csv_and_dbpreader(flags, axis, begin):
    traces = write_ranks()
    for table in ("links", "events"):
        export("out.csv", "--table", table, *flags, *traces)
        assert {row["time_axis"] for row in read_csv("out.csv")} == {axis}
    assert int(read_csv("out.csv")[-1]["begin"]) == begin
    items = dump(*flags, *traces)
    assert (items["run"][0]["time_axis"], items["span"][-1]["begin"]) == (axis, begin)
    assert TEXTS[axis] in run("dbpreader", "info", *flags, *traces).stdout


@needs_prof2h5
@TABLE_AXES
@pytest.mark.parametrize("layout", [[], ["--ptt-version", 1], ["--ptt-version", 2]])
def test_hdf5(layout, flags, axis, begin):
    with convert(*layout, *flags, *write_ranks()) as file:
        assert file.attrs["time_axis"].decode() == axis
    assert pandas.read_hdf("out.h5", "events")["begin"].iloc[-1] == begin
