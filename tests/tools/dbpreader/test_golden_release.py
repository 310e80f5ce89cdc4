"""Traces and HDF5 files of real programs, as release 1.0.0 wrote them, read as they did then."""

import gzip
import json
import shutil
import sys
from collections import Counter
from pathlib import Path

import h5py
import pandas
import pytest
from converted import convert, needs_prof2h5, rows
from harness import ROOT, run
from scenes import export
from test_golden import tables_of

RELEASE = ROOT / "tests/golden/release-1.0.0"
RUNS = ["counters", "killed", "openmp", "ranks"]


def unpack(name):
    """Copies a run's files here. Returns its traces, and the exit code that they give."""
    for path in (RELEASE / name).iterdir():
        if path.suffix == ".gz":
            Path(path.stem).write_bytes(gzip.decompress(path.read_bytes()))
        else:
            shutil.copy(path, ".")
    return sorted(Path().glob("*.prof")), 3 if name == "killed" else 0


def restricted(new, old):
    """`new` without the keys that later releases have added."""
    if isinstance(old, dict):
        return {key: restricted(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        assert len(new) == len(old)
        return [restricted(*pair) for pair in zip(new, old)]
    return new


def items_of(text):
    """Links and ready times come in no promised order, and messages may be reworded."""
    items = [{**json.loads(line), "reason": ""} for line in text.splitlines()]
    return sorted(items, key=lambda item: json.dumps(item, sort_keys=True)
                  if item["item"] in ("link", "ready") else "")


@pytest.mark.parametrize("name, recovered", [(name, False) for name in RUNS] + [("killed", True)])
def test_the_items(name, recovered):
    traces, status = unpack(name)
    if recovered:
        run("dbpreader", "recover", *traces, status=status)
        assert not list(Path().glob("*.live"))
    old = items_of(Path("dump.json").read_text())
    new = items_of(run("dbpreader", "dump", "--json", *traces, status=status).stdout)
    assert restricted(new, old) == old
    kinds = {"counters": {"counters", "link", "ready"}, "killed": {"gap", "error", "mark"}}
    assert {"span", *kinds.get(name, ["link"])} <= {item["item"] for item in old}


@pytest.mark.parametrize("name", RUNS)
def test_the_reports_figures(name):
    traces, status = unpack(name)
    report = json.loads(Path("report.json").read_text())
    old = {key: report[key] for key in ("elapsed_ns", "tasks", "work_ns", "critical_path_ns",
                                        "types", "counters", "messages", "gaps")}
    new = json.loads(run("parsec-prof", "report", "--json", *traces, status=status).stdout)
    if any(row["name"] == "MPI_Finalize" for row in old["types"]):
        # The code between a rank's calls counts now, up to the last entry into MPI_Finalize.
        for key in ("elapsed_ns", "work_ns", "critical_path_ns"):
            assert new[key] > old.pop(key)
    assert restricted(new, old) == old


@pytest.mark.parametrize("name", RUNS)
def test_an_export_has_every_span(name):
    traces, status = unpack(name)
    export("out.json", *traces, status=status)
    events = json.loads(Path("out.json").read_text())["traceEvents"]
    old = items_of(Path("dump.json").read_text())
    assert Counter(event["name"] for event in events if event["ph"] == "X") == \
        Counter(item["type"] for item in old if item["item"] in ("span", "error") and "id" in item)


def assert_same_tables(old, new):
    assert len(tables_of(old)) > 10
    for table in tables_of(old):
        columns = [column for column in old[table].dtype.names if column != "reason"]
        assert rows(new[table], *columns) == rows(old[table], *columns), table
        assert all(new[table].dtype[column] == old[table].dtype[column] for column in columns)


@needs_prof2h5
@pytest.mark.parametrize("name", RUNS)
def test_our_layout(name):
    traces, status = unpack(name)
    with h5py.File("tables.h5") as old, convert(*traces, status=status) as new:
        assert_same_tables(old, new)
        assert {key: new.attrs[key] for key in old.attrs} == dict(old.attrs)


def values_of(table):
    """Version 1's null was NaN, and is now None, as PaRSEC's scripts expect."""
    return table.astype(object).where(table.notna(), None).to_dict()


@needs_prof2h5
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("name", ["killed", "ranks"])
def test_the_layouts_of_ptt(name, version):
    traces, status = unpack(name)
    path = f"ptt{version}.h5"
    with h5py.File(path) as old, convert("--ptt-version", version, *traces, status=status) as new:
        assert_same_tables(old["parsec_prof"], new["parsec_prof"])
        keys = set(old) - {"parsec_prof"}
    assert {"events", "errors", "event_types", "nodes", "streams"} <= keys
    for key in keys:
        old, new = (pandas.read_hdf(file, key) for file in (path, "out.h5"))
        if key == "errors":  # The span that was open at the kill has got its end.
            assert (new.pop("end") > old.pop("end")).all()
        assert values_of(new) == values_of(old), key


@pytest.mark.parametrize("name", RUNS)
def test_the_python_package_reads_the_file(name):
    unpack(name)
    script = """
import json, parsec_prof
run = parsec_prof.load("tables.h5")
tables = [run.events[["node_id", "begin", "end", "name"]], run.open_spans[["begin", "duration"]]]
print(json.dumps([*(table.values.tolist() for table in tables), len(run.links), run.time_axis]))"""
    printed = run(sys.executable, "-B", "-c", script, env={"PYTHONPATH": ROOT / "contrib/python"})
    events, open_spans, nb_links, axis = json.loads(printed.stdout)
    old = items_of(Path("dump.json").read_text())
    assert events == [[item[key] for key in ("rank", "begin", "end", "type")]
                      for item in old if item["item"] == "span"]
    assert nb_links == sum(item["item"] == "link" for item in old) and axis == "unknown"
    assert [duration > 2e7 for _, duration in open_spans] == [True] * (name == "killed")
