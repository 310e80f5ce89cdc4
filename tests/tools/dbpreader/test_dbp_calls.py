"""PaRSEC's reader interface, on its format and on ours. test_dropin.py reads ours with it too."""

import csv
import errno
import gzip
import json
import struct
from collections import Counter
from pathlib import Path

import pytest
from dbp_calls import begins, dump, events, only_file
from harness import SHARED, needs_shared, run
from pbt import Trace


def two_threads(rank=0, label="test"):
    trace = Trace(rank=rank, label=label)
    return trace, trace.type("work", "size{int32_t}", 4), trace.stream("A"), trace.stream("B")


def spans_of(path):
    return [(e["thread"], e["time"], e["end"]["thread"], e["end"]["time"]) if "end" in e else None
            for e in begins(only_file(path))]


def test_definitions_and_events():
    trace = Trace(rank=2, label="a run")
    trace.information = [("key", "old"), ("long", "x" * 10000), ("key", "new")]
    work = trace.type("work", "size{int32_t}", 4, color="fill:#A1B2C3")
    thread = trace.stream("a thread", [("th_id", "5")])
    thread.begin(work, 100, id=2**64 - 1, taskpool=3, flags=2)
    thread.end(work, 250, id=2**64 - 1, taskpool=3, payload=struct.pack("<i", -2))
    traces = dump(trace.write("t-2.prof"))

    assert traces["types"] == [["N/A", "000000", "", 0], ["work", "A1B2C3", "size{int32_t}", 4]]
    (file,) = traces["files"]
    assert (file["name"], file["label"], file["rank"]) == ("t-2.prof", "a run", 2)
    assert file["information"] == [["key", "new"], ["long", "x" * 10000], ["key", "old"]]
    assert [(t["name"], t["information"]) for t in file["threads"]] == [
        ("a thread", [["th_id", "5"]])]
    assert events(file, "key", "flags", "id", "taskpool", "time", "payload") == [
        (2, 2, 2**64 - 1, 3, 100, None), (3, 1, 2**64 - 1, 3, 250, "feffffff")]


def test_types_are_local_to_a_file():
    first, second = Trace(rank=0), Trace(rank=1)
    first.type("a"), first.type("b", "x{int8_t}", 1)
    second.type("b", "x{int8_t}", 1), second.type("a", "y{int8_t}", 1), second.type("a")
    traces = dump(second.write("t-1.prof"), first.write("t-0.prof"))
    assert [name for name, *_ in traces["types"]] == ["N/A", "b", "a", "a"]
    assert [(f["rank"], f["types"]) for f in traces["files"]] == [(1, [0, 1, 2, 3]), (0, [0, 3, 1])]


def test_each_end_closes_one_span():
    trace, work, a, b = two_threads()
    for step, time in [(a.begin, 1), (a.begin, 2), (a.end, 3), (a.end, 4), (a.end, 5),
                       (a.begin, 11), (b.end, 12), (b.begin, 13), (a.end, 14), (b.begin, 20)]:
        step(work, time)
    assert spans_of(trace.write("t-0.prof")) == [
        (0, 1, 0, 4), (0, 2, 0, 3), (0, 11, 1, 12), (1, 13, 0, 14), None]


def test_many_spans_cross_threads():
    trace, work, a, b = two_threads()
    count = 20000
    for i in range(count):
        a.begin(work, 1 + i, id=i)
        b.end(work, count + 1 + i, id=count - 1 - i)
    assert spans_of(trace.write("t-0.prof")) == [(0, 1 + i, 1, 2 * count - i) for i in range(count)]


def test_a_compressed_file():
    trace, work, a, _ = two_threads()
    a.span(work, 1, 2)
    Path("t-0.prof.gz").write_bytes(gzip.compress(trace.bytes()))
    assert spans_of("t-0.prof.gz") == [(0, 1, 0, 2)]


def test_files_that_cannot_be_used():
    trace, work, a, _ = two_threads()
    a.span(work, 1, 2)
    trace.write("t-0.prof")
    trace.write("killed-0.prof", finished=False)
    two_threads(rank=1, label="another")[0].write("other-1.prof")
    Path("notes.txt").write_text("not a trace")
    paths = ["notes.txt", "t-0.prof", "killed-0.prof", "other-1.prof", "absent.prof"]

    result = run("dbp_dump", *paths)
    traces = json.loads(result.stdout)
    assert traces["error"] == -errno.ENOENT
    assert [(f["name"], f["error"] < 0, len(events(f))) for f in traces["files"]] == [
        ("notes.txt", True, 0), ("t-0.prof", False, 2), ("killed-0.prof", True, 0),
        ("other-1.prof", True, 0)]
    assert all(path in result.stderr for path in paths)
    assert dump() == {"types": [], "files": [], "error": 0}


def test_damage_is_reported_once_and_the_rest_is_read():
    trace, work, a, b = two_threads()
    a.span(work, 1, 2)
    for i in range(1000):
        b.span(work, 10 + 2 * i, 11 + 2 * i)
    data = bytearray(trace.bytes())
    data[b.buffers[-1]:b.buffers[-1] + 25] = b"\xff" * 25
    Path("t-0.prof").write_bytes(data)
    result = run("dbp_dump", "t-0.prof")
    lines = result.stderr.splitlines()
    assert "t-0.prof" in lines[0] and len(set(lines)) == len(lines)
    assert 900 < len(begins(json.loads(result.stdout)["files"][0])) < 1001


def test_no_room_for_the_events():
    trace, work, a, _ = two_threads()
    for i in range(30000):
        a.span(work, 1 + 2 * i, 2 + 2 * i)
    result = run("dbp_dump", trace.write("t-0.prof"), env={"TMPDIR": "/dev/null"})
    assert "TMPDIR" in result.stderr
    traces = json.loads(result.stdout)
    assert traces["error"] < 0 and events(traces["files"][0]) == []


def test_an_iterator_outlives_its_open_file():
    trace, work, a, _ = two_threads(rank=7)
    a.span(work, 1, 2, id=9)
    output = run("dbp_dump", "--summary", trace.write("t-7.prof")).stdout
    assert "rank 7\n" in output and output.endswith("second id 9\n")


def test_kinds_that_parsec_lacks():
    run("dbp_native_trace")
    traces = dump("t-0.prof")
    assert [fields for name, _, fields, _ in traces["types"] if name == "kernel"] == [
        "file{int32_t};line{int32_t}"]
    worker, device = traces["files"][0]["threads"]
    assert [(e["type"], e["key"] % 2, "end" in e) for e in worker["events"]] == [
        ("task", 0, True), ("task", 1, False)] * 2
    origin = device["events"][0]["time"]
    assert [(e["id"], round(e["time"] - origin, -2)) for e in device["events"]] == [
        (1, 0), (2, 1000), (2, 2000), (3, 3000), (1, 5000), (3, 7000)]
    assert all(e["end"]["id"] == e["id"] for e in device["events"] if e["key"] % 2 == 0)


@needs_shared
@pytest.mark.parametrize("name", ["standalone", "async", "counters", "pingpong", "stencil",
                                  "release3"])
def test_reference_traces(name):
    folder = SHARED / "traces" / name
    traces = dump(*sorted(folder.glob("*.prof")))
    assert traces["error"] == 0
    found = Counter((file["rank"], e["thread"], e["type"], e["time"], e["end"]["time"], e["id"])
                    for file in traces["files"] for e in begins(file) if "end" in e)
    with open(folder / "spans.csv") as table:
        expected = Counter((int(r["node_id"]), int(r["stream_id"]), r["type"], int(r["begin"]),
                            int(r["end"]), int(r["id"])) for r in csv.DictReader(table))
    assert found == expected
