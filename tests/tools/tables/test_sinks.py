"""Every sink gets every table: HDF5, SQLite, CSV, text and JSON say the same of one run."""

import csv
import json
import math
import resource
import signal
import sqlite3
import struct
from pathlib import Path

import h5py
import pytest
import scenes
from converted import convert, each_pandas, needs_prof2h5, reference, with_pandas
from harness import ROOT, SHARED, needs_shared, run
from pbt import Trace

pytestmark = [needs_prof2h5, scenes.needs("sqlite3"), pytest.mark.skipif(
    "sqlite is not in this build" in run("parsec-prof", "export", "--help").stdout,
    reason="no libsqlite3")]

ROW_NUMBERS = {"events": "event", "marks": "mark", "errors": "error"}
RENAMED = {"report/gaps": "report_gaps", "report/missed": "report_missed",
           "report/streams": "report_streams", "error_infos/task": "error_infos_task"}


def ask(sql):
    """Through the sqlite3 program."""
    return json.loads(run("sqlite3", "-bail", "-json", "out.sqlite", sql).stdout or "[]")


def stored(name):
    """Through Python's module, which rounds no real."""
    cursor = sqlite3.connect("out.sqlite").execute('SELECT * FROM "%s"' % name.replace('"', '""'))
    return [dict(zip((column[0] for column in cursor.description), row)) for row in cursor]


def plain(value):
    value = value.decode() if isinstance(value, bytes) else value.item()
    return None if isinstance(value, float) and math.isnan(value) else value


def rows_of(file, path):
    key = ROW_NUMBERS.get(path)
    return [{**({key: number} if key else {}), **{n: plain(row[n]) for n in row.dtype.names}}
            for number, row in enumerate(file[path][:])]


def paths_of(file):
    found = []
    file.visit(found.append)
    return [path for path in found if isinstance(file[path], h5py.Dataset) and file[path].shape]


def comparable(rows):
    """Without what the manual says differs: signs of 64 bits, null text, and paths of tables."""
    return [[(name, value - 2**64 if isinstance(value, int) and value >= 2**63
              else None if value == "" else value)
             for name, value in row.items() if not name.endswith("infos")] for row in rows]


@pytest.fixture
def every_record():
    run("every_record", "run", 2, 5, "kill", status=-signal.SIGKILL)
    return convert("--with-report", ".", status=3)


def test_the_database_has_every_table_of_the_hdf5_file(every_record):
    scenes.export("out.sqlite", ".", status=3)
    assert ask("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    names = {path: RENAMED.get(path, path.split("/")[-1]) for path in paths_of(every_record)}
    tables = {row["name"] for row in ask("SELECT name FROM sqlite_master WHERE type = 'table'")}
    assert tables == {*names.values(), "long_values"}
    for path, name in names.items():
        assert comparable(stored(name)) == comparable(rows_of(every_record, path)), path
    assert ask("SELECT infos, error_infos FROM event_types WHERE name = 'task'") == [
        {"infos": "task", "error_infos": "error_infos_task"}]
    assert ask("SELECT printf('%u', large) AS large, text, cycles FROM spans"
               " JOIN task USING (event) JOIN task_counters USING (event)"
               " JOIN strings ON strings.id = label WHERE node_id = 1 AND spans.id = 2") == [
        {"large": str(2**64 - 3), "text": "label 2", "cycles": 102}]
    assert {row["dataset"]: row["value"].encode() for row in stored("long_values")} == {
        value.name: value[()] for value in every_record["long_values"].values()}


def test_each_table_can_be_had_as_json_csv_and_text(every_record):
    def export(form, path):
        return scenes.export("-", "-f", form, "--table", path, ".", status=3).stdout.splitlines()

    for path in paths_of(every_record):
        expected = rows_of(every_record, path)
        assert comparable(map(json.loads, export("jsonl", path))) == comparable(expected), path
    assert [row["reason"] for row in csv.DictReader(export("csv", "errors"))] == [
        row["reason"] for row in rows_of(every_record, "errors")]
    assert export("text", "mark_infos/step") == ["mark=1 number=0", "mark=3 number=1"]
    assert json.loads(export("jsonl", "report/streams")[0])["is_worker"] is True
    said = scenes.export("out.csv", "--table", "infos/none", ".", status=1).stderr
    assert "no table 'infos/none'" in said and not Path("out.csv").exists()
    assert "no table" in scenes.export("out.csv", "--table", "report/lost", ".", status=2).stderr


def test_csv_keeps_reals_that_are_not_finite():
    trace = Trace()
    step, stream = trace.type("step", "x{double}", 8), trace.stream("main")
    for time, value in enumerate([math.inf, math.nan, 1.5]):
        stream.span(step, 2 * time, 2 * time + 1, time, at_begin=struct.pack("d", value))
    said = scenes.export("-", "-f", "csv", "--table", "infos/step", trace.write("a-0.prof")).stdout
    assert [row["x"] for row in csv.DictReader(said.splitlines())] == ["inf", "nan", "1.5"]


def as_text(items):
    """A list of the JSON as other formats have it. No three ranks here follow one another."""
    return ", ".join(items) if isinstance(items[0], str) else ",".join(map(str, items))


def check_report(*args):
    """Compares /report with the JSON, and returns the pieces of the critical path."""
    file = convert("--with-report", *args)
    report = json.loads(run("parsec-prof", "report", "--json", *args).stdout)
    flat = {}
    for key, value in report.items():
        flat.update({f"{key}_{inner}": part for inner, part in value.items()}
                    if isinstance(value, dict) else {key: value})
    lists = {key: value for key, value in flat.items() if isinstance(value, list)}
    assert set(file["report"]) == {*lists, "summary", "critical_path"}
    lists["summary"] = [{key: value for key, value in flat.items() if key not in lists}]
    for name, expected in lists.items():
        found = rows_of(file, f"report/{name}")
        for row in (*found, *expected):
            row.pop("parameters", None)
        for row in expected:
            row.update({key: as_text(value) for key, value in row.items()
                        if isinstance(value, list)})
        assert comparable(found) == comparable(expected), name
    pieces, events = rows_of(file, "report/critical_path"), file["events"][:]
    assert sum(piece["end"] - piece["begin"] for piece in pieces) == report["critical_path_ns"] > 0
    assert run("parsec-prof", "report", "--table", "critical_path_classes", *args).stdout
    listed = run("parsec-prof", "report", "--table", "critical_path", *args).stdout.splitlines()
    assert pieces == [{key: int(cell) for key, cell in row.items()}
                      for row in csv.DictReader(listed)]
    pieces = [piece for piece in pieces if piece["event"] >= 0]
    for piece in pieces:
        span = events[piece["event"]]
        assert span["node_id"] == piece["node_id"]
        assert span["begin"] <= piece["begin"] <= piece["end"] <= span["end"]
    return [events[piece["event"]] for piece in pieces]


def test_the_report_of_a_chain():
    run("every_record", "run", 1, 6)
    assert [span["id"] for span in check_report(".")] == list(range(6))


def test_the_diagnosis_of_a_plain_mpi_program():
    traces = scenes.uneven_ranks()
    assert check_report(*traces) == []
    scenes.export("out.sqlite", *traces)
    assert ask('SELECT cause, ranks, "where" FROM findings') == [
        {"cause": "imbalance", "ranks": "2",
         "where": "the code before MPI_Allreduce in step (app.c:7)"}]
    assert ask("""SELECT wait_ns FROM waits WHERE "where" LIKE 'MPI_Allreduce%'""") == [
        {"wait_ns": 180_000_000}]
    assert ask("SELECT max(own_ns) AS own FROM states") == [{"own": 80_000_000}]
    assert ask("SELECT name, sum(duration) AS time FROM critical_spans GROUP BY name") == [
        {"name": "own code", "time": 80_000_000}]


@each_pandas
def test_a_deadlock_in_sql_and_in_pandas(python):
    if run(python, "-c", "import h5py", status=None).returncode:
        pytest.skip(f"{python} lacks h5py")
    traces = scenes.deadlocked()
    scenes.export("out.sqlite", *traces, status=3)
    convert("--with-report", *traces, output="run.h5", status=3).close()
    expected = [[rank, "MPI_Recv in main (app.c:8)", f"rank {1 - rank}", True] for rank in (0, 1)]
    rows = ask('SELECT rank, "where", waits_for, in_cycle FROM blocked')
    assert [list(row.values()) for row in rows] == expected
    names, causes, blocked = with_pandas(python, f"""
import sys
sys.dont_write_bytecode = True
sys.path.insert(0, {str(ROOT / "contrib/python")!r})
import parsec_prof
report = parsec_prof.load("run.h5").report
result = (set(report), report["findings"].cause.tolist(),
          report["blocked"][["rank", "where", "waits_for", "in_cycle"]].values.tolist())""")
    assert {"findings", "caveats", "waits", "phases", "states", "blocked"} <= names
    assert (causes, blocked) == (["deadlock"], expected)


@needs_shared
@pytest.mark.parametrize("name", ["qr", "stencil"])
def test_the_report_of_parsecs_runs(name):
    check_report("--dot", SHARED / "traces" / name, *reference(name))


@needs_shared
def test_the_report_aligns_the_whole_file_unless_told_not_to():
    traces = reference("pingpong")
    assert convert("--with-report", *traces).attrs["time_axis"] == b"aligned"
    kept = convert("--with-report", "--no-align", *traces, output="kept.h5")
    assert (kept["events"][:] == convert(*traces, output="plain.h5")["events"][:]).all()


def test_text_stays_text():
    scenes.export("out.sqlite", *scenes.hostile())
    types = ask("SELECT name, infos FROM event_types WHERE infos != ''")
    texts = [name.decode(errors="backslashreplace").replace("\\xff\\xfe", "\\xFF\\xFE")
             for name in scenes.HOSTILE]
    assert [row["name"] for row in types] == texts
    assert [list(stored(row["infos"])[0].values())[-1] for row in types] == texts


def test_types_and_fields_may_have_any_name():
    names = {"events": "infos_events", "Spans": "infos_Spans", "types": "infos_types",
             "event_types": "infos_event_types", "sqlite_master": "infos_sqlite_master",
             "gemm": "gemm", "GEMM": "infos_GEMM", "infos_gemm": "infos_infos_gemm",
             'a"; DROP TABLE events; --': 'a"; DROP TABLE events; --'}
    trace = Trace()
    stream = trace.stream()
    for number, name in enumerate(names):
        kind = trace.type(name, "m{int32_t};M{int32_t};Event{int32_t};rowid{char[4]}", 16)
        stream.span(kind, number, number + 1, at_end=struct.pack("<iii4s", number, 2, 3, b"007"))
    scenes.export("out.sqlite", trace.write("odd-0.prof"))
    assert {row["name"]: row["infos"] for row in stored("event_types") if row["infos"]} == names
    for number, table in enumerate(names.values()):
        assert stored(table) == [
            {"event": number, "carried": 2, "m": number, "M_2": 2, "Event_2": 3, "rowid": "007"}]
    assert [row["name"] for row in ask("SELECT name FROM spans ORDER BY event")] == list(names)


def test_joins_use_the_indexes():
    scenes.export("out.sqlite", *scenes.story())
    for sql in ("SELECT * FROM spans WHERE type = 1", 'SELECT * FROM named_links WHERE "to" = 1',
                "SELECT * FROM events WHERE node_id = 0 AND begin BETWEEN 1 AND 2"):
        plan = run("sqlite3", "out.sqlite", f"EXPLAIN QUERY PLAN {sql}").stdout
        assert "SEARCH" in plan and "SCAN" not in plan, plan


def test_a_database_that_cannot_be_written_is_not_left_behind():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    traces = scenes.story()
    assert "regular file" in scenes.export("-", "-f", "sqlite", *traces, status=1).stderr
    said = scenes.export("out.sqlite", *traces, status=1, preexec_fn=limit).stderr
    assert "cannot write out.sqlite: " in said and not list(Path().glob("*sqlite*"))
