"""The tables of PaRSEC's profile2h5, as scripts use them through pandas.HDFStore."""

import struct

import pytest

from converted import each_pandas, needs_prof2h5, reference, with_pandas
from harness import needs_shared, run
from pbt import Trace

pytestmark = [needs_prof2h5, each_pandas]
each_version = pytest.mark.parametrize("version", [1, 2])

OPEN = """
t = pd.HDFStore("out.h5", "r")
def plain(column):
    exact = lambda v: v if isinstance(v, (str, bytes)) else float(v) if v % 1 else int(v)
    return [None if pd.isna(v) else exact(v) for v in column.to_numpy()]
def payloads(name):
    number = t.event_types[name]
    key = f"event_infos_{number}"
    return t[key] if key in t else t.events[t.events.type == number]
"""


def script(python, version, traces, text, status=0):
    run("prof2h5", "--ptt-version", version, "--output", "out.h5", *traces, status=status)
    return with_pandas(python, OPEN + text)


@needs_shared
@each_version
def test_reference_examples(python, version):
    total = {
        1: """t.events[t.events.type == t.event_types["MPI_ACTIVATE"]]["msg_size"].sum()""",
        2: """t[f"event_infos_{t.event_types['MPI_ACTIVATE']}"]["msg_size"].sum()"""}[version]
    assert script(python, version, reference("pingpong"), f"""
assert all(isinstance(t[key], (pd.Series, pd.DataFrame)) for key in t.keys())
result = int({total}), len(t.events), t.information["nb_nodes"], len(t.nodes)
""") == (12000, 1264, 2, 2)


@each_version
def test_keys_and_dictionary(python, version):
    trace = Trace()
    thread = trace.stream()
    work = trace.type("work", "a{int8_t};b{int64_t};c{char[3]}", 24, color="fill:#FF0010")
    thread.span(work, 10, 20, id=2**64 - 1, at_end=struct.pack("<b7xq3s5x", 1, 2, b"abc"))
    thread.span(trace.type("idle"), 30, 45, taskpool=3)
    thread.begin(work, 50, id=9)
    trace.type("unused", "u{float}", 4)
    result = script(python, version, [trace.write("a-0.prof")], """
number = t.event_types["work"]
assert (number, t.event_types["N/A"]) == (1, 0)
assert t.event_names[number] == "work" and t.event_attributes[number] == "FF0010"
assert [t.event_names[i] for i in range(len(t.event_names) - 1)] == list(t.event_types.index)
assert len(payloads("unused").u) == 0
assert "/event_infos_1" not in t.keys() or len(t.select("events", where="begin > 20")) == 1
result = {
    "keys": {key.rstrip("0123456789") for key in t.keys()},
    "events": {c: plain(t.events[c]) for c in t.events.columns[:8] if c != "type"},
    "names": list(t.events.type.map(t.event_names)),
    "errors": [plain(t.errors[c]) for c in ("begin", "id")],
    "error_msg": t.errors.error_msg[0],
    "convertors": t.event_convertors.to_dict("records"),
}
""", status=None)
    assert result["keys"] == {
        "/events", "/event_types", "/event_names", "/event_attributes", "/event_convertors",
        "/information", "/nodes", "/streams", "/errors", *["/event_infos_"] * (version - 1)}
    assert result["events"] == {
        "node_id": [0, 0], "stream_id": [0, 0], "taskpool_id": [-1, 3], "begin": [10, 30],
        "end": [20, 45], "flags": [0, 0], "id": [2**64 - 1, 0]}
    assert result["names"] == ["work", "idle"]
    assert result["errors"] == [[50], [9]] and "end" in result["error_msg"]
    assert result["convertors"] == [
        {"fmt": "=b7xq3s5x", "event_len": 24, "event_name": "work"},
        {"fmt": "=f", "event_len": 4, "event_name": "unused"}]


def test_version_1_has_nulls_and_exact_values(python):
    trace = Trace()
    thread = trace.stream()
    first = trace.type("first", "big{uint64_t};size{int64_t};id{int32_t};v{char[4]}", 24)
    second = trace.type("second", "big{int64_t};v{float};v{float}", 16)
    thread.span(first, 1, 2, at_end=struct.pack("<QqI4s", 5, 2**53, 0, b"nan"))
    thread.span(first, 3, 4)
    thread.span(first, 5, 6, 0, 0, bytes(24), struct.pack("<QqI4s", 2**64 - 1, -1, 7, b""))
    thread.span(second, 7, 8, at_begin=struct.pack("<qff", -(2**53) - 1, 0.5, 3))
    assert script(python, 1, [trace.write("a-0.prof")], """
result = {c: plain(t.events[c]) for c in t.events.columns[8:]}
for column in t.events.columns[8:]:
    assert list(t.events[column]) == result[column]
    assert {type(value) for value in t.events[column]} <= {int, float, bytes, type(None)}
rows = [row for _, row in t.events.iterrows()]
assert ["%d" % row.big for row in rows[::2]] == ["5", str(2**64 - 1)] and rows[1].big is None
assert type(rows[0]["size"]) is int and type(rows[3].v_3) is float and type(rows[0].type) is int
""") == {
        "big": [5, None, 2**64 - 1, -(2**53) - 1], "size": [2**53, None, -1, None],
        "id_2": [0, None, 7, None], "v": [b"nan", None, b"", None],
        "v_2": [None, None, None, 0.5], "v_3": [None, None, None, 3]}


@each_version
def test_papi_types_have_start_columns(python, version):
    trace = Trace()
    thread = trace.stream()
    papi, other = (trace.type(name, "n{int64_t}", 8) for name in ("PINS_PAPI_S0", "other"))
    low, high = struct.pack("<q", 2**60 + 1), struct.pack("<q", 2**60 + 3)
    thread.span(other, 1, 2, 0, 0, low, high)
    thread.span(papi, 3, 4, 0, 0, None, high)
    thread.span(papi, 5, 6, 0, 0, low, high)
    assert script(python, version, [trace.write("a-0.prof")], """
rows = payloads("PINS_PAPI_S0")
assert payloads("other").get("n_start", pd.Series([None])).isna().all()
result = list(rows.index), plain(rows.n), plain(rows.n_start)
""") == ([1, 2], [2**60 + 3] * 2, [None, 2**60 + 1])


def test_information_nodes_and_streams(python):
    for rank in range(2):
        trace = Trace(rank, label="/bin/app")
        trace.information = [
            ("cwd", f"/home/{rank}"), ("NB", 12), ("rate", "2.5"), ("huge", 2**64 - 1),
            ("hash", "12e4"), ("too long", 10**30), ("host", f"n{rank}"), ("k", 1), ("k", "two"),
            ("k", -3), ("XML", "<é\\>\n" * 500), (b"\xff", b"\xfe")] + [("only", 2**60 + 1)] * rank
        trace.stream("worker é", [("core", 5)] * rank).span(trace.type("t"), 10, 25 + rank)
        trace.write(f"a-{rank}.prof")
    information, nodes, streams = script(python, 2, ["."], """
assert len(range(t.information["NB"])) == 12
assert list(t.streams.core > 0) == [False, True]
result = t.information.to_dict(), t.nodes.to_dict("list"), t.streams.to_dict("records")
""")
    assert information == {
        "exe": "app", "cwd": "/home/0", "nb_nodes": 2, "worldsize": 2, "last_error": 0, "error": 0,
        "exe_abspath": "/bin/app",
        "NB": 12, "rate": 2.5, "huge": 2**64 - 1, "hash": "12e4", "too long": str(10**30),
        "k": -3, "k_list": ["two", 1], "XML": "<é\\>\n" * 500, r"\xFF": r"\xFE"}
    assert (nodes["id"], nodes["host"], nodes["only"]) == ([0, 1], ["n0", "n1"], [None, 2**60 + 1])
    assert nodes["k_list"] == [["two", 1]] * 2 and nodes["filename"][1].endswith("a-1.prof")
    assert streams[1] == {"node_id": 1, "stream_id": 0, "description": "worker é", "begin": 10,
                          "end": 26, "duration": 16, "core": 5}


def test_information_has_what_the_first_rank_alone_knows(python):
    for rank, pairs in enumerate([
            [("GFLOPS", "12.5"), ("TIME", "0.25"), ("N", 3), ("M", 0)],
            [("GFLOPS", 0), ("N", 4), ("M", 1)], [("GFLOPS", "0.0")]]):
        trace = Trace(rank, label="./../..bin//app")
        trace.information = [("cwd", "/home/me/"), *pairs]
        trace.write(f"a-{rank}.prof")
    found = script(python, 1, ["."], "result = t.information.to_dict()")
    assert [found.get(key) for key in ("GFLOPS", "TIME", "N", "M", "id", "exe_abspath")] == [
        12.5, 0.25, None, None, None, "/home/..bin/app"]


@each_version
def test_our_own_format(python, version):
    run("every_record", "run", 2, 20000)
    assert script(python, version, ["."], """
tasks = payloads("task")
assert (t.events.id[tasks.index] / 4 + 1 == tasks.real).all()
ends = tasks.iloc[[1, -1]]
result = len(tasks), plain(ends.large), plain(ends.label), len(t["parsec_prof/links"])
""") == (40001, [1, 2**64 - 20001], ["label 1", "label 2"], 40001)


@each_version
def test_empty_trace(python, version):
    assert script(python, version, [Trace().write("a-0.prof")], """
result = [len(t[key]) for key in ("events", "errors", "streams", "event_convertors", "nodes")]
assert "duration" in t.streams and "begin" in t.events and len(t.keys()) == 9
""") == [0, 0, 0, 0, 1]
