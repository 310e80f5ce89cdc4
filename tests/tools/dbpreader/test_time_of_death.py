"""A span that is open at SIGKILL has its real length in every output."""

import json
import shutil
import time
from pathlib import Path

import pandas
import pytest
import scenes
from converted import convert, needs_prof2h5, rows
from export_readers import read_csv, read_dot
from harness import run
from reading import dump
from scenes import export, needs
from test_export_timelines import convert as read_timeline
from test_export_timelines import formats

# More than a lane of Perfetto's holds.
DEPTH = 300


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The trace's folder, and the longest that the program can have run."""
    folder, start = tmp_path_factory.mktemp("hung"), time.monotonic_ns()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        scenes.hung(DEPTH)
    return folder, time.monotonic_ns() - start


@pytest.fixture
def check(recorded):
    """Copies the trace here, and gives a check of the lengths that an output has."""
    shutil.copytree(recorded[0], ".", dirs_exist_ok=True)

    def check(lengths):
        lengths = list(lengths)
        assert len(lengths) == DEPTH and 0.5e9 < min(lengths) and max(lengths) < recorded[1]
    return check


TRACE = "scene-0.prof"


@pytest.mark.parametrize("recovered", [False, True])
def test_the_report(check, recovered):
    if recovered:
        run("dbpreader", "recover", TRACE, status=3)
    report = json.loads(run("parsec-prof", "report", "--json", TRACE, status=3).stdout)
    check(span["duration_ns"] for span in report["open_spans"])


def test_the_reader(check):
    items = dump(TRACE, status=3)
    check(error["end"] - error["time"] for error in items["error"] if "id" in error)
    assert "still open: gemm, id 0" in items["stderr"]


@needs_prof2h5
def test_the_tables(check):
    with convert(TRACE, status=3) as file:
        errors = rows(file["errors"], "is_open_span", "is_cut_short", "time", "end")
        check(end - begin for is_open, _, begin, end in errors if is_open)
        ((death,),) = rows(file["nodes"], "end")
        assert {(a, b, end) for a, b, _, end in errors} == {(1, 1, death), (0, 0, -1)}


@needs_prof2h5
@pytest.mark.parametrize("version", [1, 2])
def test_the_tables_of_ptt(check, version):
    convert("--ptt-version", version, TRACE, status=3).close()
    errors = pandas.read_hdf("out.h5", "errors")
    check(errors["end"] - errors["begin"])


@formats()
def test_the_timelines(check, suffix):
    hung = [piece for piece in read_timeline(suffix, TRACE, status=3).slices
            if piece.name == "gemm"]
    check(piece.end - piece.begin for piece in hung)
    assert len({piece.lane for piece in hung}) <= 2


def test_csv(check):
    assert "--table open_spans" in export("out.csv", TRACE, status=3).stderr
    export("out.csv", "--table", "open_spans", TRACE, status=3)
    hung = read_csv("out.csv")
    check(int(row["duration"]) for row in hung)
    assert {(row["event"], row["state"], row["k"]) for row in hung} == {("-1", "unfinished", "42")}


@needs("dot")
def test_dot(check):
    export("out.dot", TRACE, status=3)
    nodes, ((source, target, _),) = read_dot("out.dot")
    check(int(node["end"]) - int(node["begin"]) for node in nodes if node is not source)
    assert target["class"] == "unfinished" and target["lines"][1].endswith("never ended")


def test_a_begin_without_an_end_lasts_until_its_trace_finishes():
    run("many_spans", "unended", 40, env={"PARSEC_MCA_profile_filename": "run"})
    export("out.csv", "--table", "open_spans", "run-0.prof")
    spans = read_csv("out.csv")
    (end,) = {int(row["end"]) for row in spans}
    assert len(spans) == 40 and end > int(spans[-1]["begin"])


def test_a_span_that_outlasts_the_readers_window_ends_with_its_rank():
    """The reader hands it out long before it has read the last event."""
    run("steady_host", 300_000, "kill", status=-9, env={"PARSEC_MCA_profile_filename": "run"})
    lines = run("dbpreader", "dump", "--json", *Path().glob("*.prof"), status=3).stdout.splitlines()
    (whole,) = (json.loads(line) for line in lines[:5] if "whole run" in line)
    assert whole["end"] >= json.loads(lines[-1])["end"]
