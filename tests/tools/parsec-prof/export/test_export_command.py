"""The export command's usage and failures, and its csv and dot formats."""

import os
import resource
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest
import scenes
from export_readers import read_csv, read_dot
from harness import SHARED, environment, needs_shared, program, run
from pbt import Trace
from scenes import export, needs, relative

HELP = run("parsec-prof", "export", "--help").stdout
HAS_OTF2 = "not in this build" not in HELP
FORMATS = ["html", "perfetto", "chrome", "paje", "dot", "csv"] + ["otf2"] * HAS_OTF2
needs_otf2 = pytest.mark.skipif(not HAS_OTF2, reason="no libotf2")


def table(*args):
    export("out.csv", *args)
    return read_csv("out.csv")


def filled(row):
    return {column: value for column, value in row.items() if value}


def test_csv_has_spans_with_payloads_and_counters():
    rows = table(*scenes.story())
    assert relative([(int(row["node_id"]), row["type"], int(row["begin"]), int(row["end"]))
                     for row in rows]) == scenes.STORY
    assert [row["event"] for row in rows] == [str(i) for i in range(8)]
    assert filled(rows[0]).items() >= {"duration": "100000", "k": "8", "k_start": "7",
                                       "label": "after", "cycles": "5000"}.items()
    assert (rows[0]["misses"], rows[0]["big"], rows[1]["k"]) == ("", "", "")
    assert [rows[2][column] for column in ("k", "rate", "big", "misses")] == \
        ["-1", "0.25", str(2**64 - 2), "0"]


def test_csv_has_the_other_tables():
    files = scenes.story()
    assert [(row["type"], row["text"]) for row in table("--table", "marks", *files)] == \
        [("note", "halfway")]
    assert [row["value"] for row in table("--table", "samples", *files)] == ["3", "1.5"]
    links = sorted((row["kind"], row["from_id"], row["to_id"], row["to"] == "-1", row["bytes"])
                   for row in table("--table", "links", *files))
    assert links == [("dependency", "0", "1", False, "0"), ("dependency", "0", "2", False, "0"),
                     ("dependency", "1", "3", False, "0"), ("dependency", "2", "9", True, "0"),
                     ("message", "1", "3", False, "4096")]


def test_csv_of_a_killed_run():
    files = scenes.killed()
    export("out.csv", *files, status=3)
    assert [row["state"] for row in read_csv("out.csv")] == ["suspended", "resumed"]
    export("out.csv", "--table", "gaps", *files, status=3)
    (gap,) = read_csv("out.csv")
    assert "pause" in gap["cause"] and int(gap["end"]) - int(gap["begin"]) >= 5e6


def test_csv_gives_odd_fields_columns_of_their_own():
    trace = Trace()
    stream = trace.stream()
    wide = trace.type("wide", "huge{int128_t};id{int32_t};begin{float}", 32)
    swapped = trace.type("swapped", "begin{int8_t};id{int8_t}", 2)
    payload = (-2**100).to_bytes(16, "little", signed=True) + struct.pack("<if8x", 5, 0.5)
    stream.span(wide, 1, 2, id=9, at_end=payload)
    stream.span(swapped, 3, 4, at_begin=b"\xff\x02")
    rows = table(trace.write("run-0.prof"))
    columns = ("huge", "id", "id_2", "begin", "begin_2")
    assert [[row[column] for column in columns] for row in rows] == \
        [[str(-2**100), "9", "5", "1", "0.5"], ["", "0", "2", "3", "-1"]]


def test_csv_cells_are_never_formulas():
    rows = table(*scenes.hostile())
    assert [row["type"] for row in rows[2:4]] == ['say "hi", \\N &amp; \\', "'=cmd|' /C calc'!A0"]
    cells = [cell for row in rows for pair in row.items() for cell in pair]
    assert not any(cell.startswith(("=", "+", "@")) or "\x1b" in cell for cell in cells)


@needs("dot")
def test_dot_has_the_graph_and_its_critical_path():
    export("out.dot", *scenes.story())
    nodes, edges = read_dot("out.dot")
    assert sorted((tail["lines"][0], head["lines"][0], edge["class"])
                  for tail, head, edge in edges) \
        == [("gemm 1", "gemm 3", "dependency"), ("gemm 2", "gemm 9", "dependency"),
            ("potrf 0", "gemm 1", "dependency"), ("potrf 0", "gemm 2", "dependency"),
            ("transfer 1", "transfer 3", "message")]
    assert sorted(node["lines"] for node in nodes if node.get("class") == "critical") == \
        [["gemm 1", "200.000 µs"], ["gemm 3", "100.000 µs"], ["potrf 0", "100.000 µs"]]
    assert [node["lines"][0] for node in nodes if "dashed" in node["style"]] == ["gemm 9"]


@needs("dot")
def test_dot_joins_the_spans_of_a_suspended_task():
    export("out.dot", *scenes.killed(), status=3)
    assert [(tail["name"], head["name"]) for tail, head, _ in read_dot("out.dot")[1]] == \
        [("s0", "s1")]


@needs("dot")
def test_dot_labels_stay_text():
    assert "--dot" in export("out.dot", *scenes.hostile()).stderr
    names = [name.decode(errors="replace") for name in scenes.HOSTILE]
    names[4:6] = [r"two\nlines \x1B[2J\x07", r"bad \xFF\xFE bytes"]
    assert [node["lines"][0] for node in read_dot("out.dot")[0]] == \
        [f"{name} {i}" for i, name in enumerate(names)]


@needs_shared
@needs("dot")
def test_dot_of_a_real_graph():
    folder = SHARED / "traces/stencil"
    export("out.dot", "--dot", folder, *folder.glob("*.prof"))
    nodes, edges = read_dot("out.dot")
    assert sum(edge["class"] == "dependency" for _, _, edge in edges) == 50
    assert sum(node["lines"][0].startswith("stencil_1D::task") for node in nodes) == 24


def test_help_lists_every_format():
    assert all(f"\n  {name} " in HELP for name in FORMATS) and "Examples:" in HELP


@pytest.mark.parametrize("args, message", [
    (["-f", "csv"], "-o FILE"),
    (["-f", "svg", "-o", "out"], "choose among html, perfetto"),
    (["-o", "out.txt"], "give --format"),
    (["-o", "out.csv", "--table", "nothing"], "no table 'nothing'"),
    (["-o", "out.json", "--table", "links"], "goes with the csv, text and jsonl formats"),
    (["-o", "out.csv", "--from", "5"], "unit"),
])
def test_bad_usage(args, message):
    assert message in run("parsec-prof", "export", *args, "run-0.prof", status=2).stderr
    assert os.listdir() == []


def test_standard_output_and_an_output_that_is_an_input():
    (file,) = scenes.hostile()
    before = Path(file).read_bytes()
    assert export("-", "-f", "csv", file).stdout.startswith("event,node_id,")
    assert "also an input" in export(file, "-f", "csv", file, status=1).stderr
    assert Path(file).read_bytes() == before


@pytest.mark.parametrize("name", FORMATS)
def test_a_failure_leaves_nothing_behind(name):
    files = scenes.record("crowd", 2, 200)
    before = sorted(os.listdir())
    Path("junk.prof").write_text("no trace")
    export("out.otf2", "-f", name, "junk.prof", status=1)
    os.remove("junk.prof")
    assert "--spill-dir" in export("out.otf2", "-f", name, "--spill-dir", "absent", *files,
                                   status=1).stderr
    # An empty selection needs no temporary room, so the limit strikes the output itself.
    limited = export("out.otf2", "-f", name, "--from", "1h", *files, status=1,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40)))
    assert "cannot write" in limited.stderr
    assert sorted(os.listdir()) == before


@needs_otf2
def test_otf2_replaces_an_archive_and_nothing_else():
    export("out.otf2", *scenes.story())
    export("out", "-f", "otf2", *scenes.hostile())
    assert sorted(os.listdir("out")) == ["0.def", "0.evt"]
    Path("out/notes.txt").write_text("mine")
    Path("data").mkdir()
    for name in ("out.otf2", "data.otf2", "-"):
        assert "name" in export(name, "-f", "otf2", "hostile-0.prof", status=1).stderr
    assert Path("out/notes.txt").read_text() == "mine" and not list(Path().glob(".*"))


def start_otf2_export(files):
    """Returns once the first location's file is being written."""
    process = subprocess.Popen([program("parsec-prof"), "export", "-o", "out.otf2", *files],
                               env=environment(), stderr=subprocess.PIPE, text=True)
    while process.poll() is None and not list(Path().glob(".*.d/out/0.evt")):
        time.sleep(0.001)
    return process


@needs_otf2
def test_an_interrupted_otf2_export_leaves_nothing_behind():
    files = scenes.record("crowd", 2, 300_000)
    process = start_otf2_export(files)
    process.terminate()
    process.communicate()
    assert process.returncode == -signal.SIGTERM and list(Path().iterdir()) == files


@needs_otf2
def test_a_write_that_fails_within_an_otf2_archive():
    files = scenes.record("crowd", 2, 300_000)
    process = start_otf2_export(files)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1000, 1000))
    assert "cannot write out.otf2" in process.communicate()[1]
    assert process.returncode == 1 and list(Path().iterdir()) == files


@needs("/usr/bin/time")
@pytest.mark.parametrize("name", [name for name in FORMATS if name not in ("html", "dot")])
def test_memory_does_not_grow_with_the_trace(name, tmp_path_factory):
    peaks = []
    for tasks in (300_000, 900_000):
        folder = tmp_path_factory.getbasetemp() / f"crowd-{tasks}"
        if not folder.exists():
            folder.mkdir()
            scenes.record("crowd", 1, tasks, folder=folder)
        measured = run("/usr/bin/time", "-f", "%M", program("parsec-prof"), "export", "-f", name,
                       "-o", "out" if name == "otf2" else os.devnull, folder,
                       env={"ASAN_OPTIONS": "quarantine_size_mb=0"})
        peaks.append(int(measured.stderr.split()[-1]))
    assert peaks[1] < peaks[0] + 8192
