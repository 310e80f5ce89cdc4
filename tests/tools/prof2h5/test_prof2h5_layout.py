"""The tables of our HDF5 layout, as h5py, h5dump and pandas read them."""

import lzma
import struct
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from converted import convert, each_pandas, needs_prof2h5, reference, rows, with_pandas
from harness import SHARED, needs_shared, run
from pbt import Trace
from reading import peak_mb

pytestmark = needs_prof2h5


def check_tables(name):
    run(sys.executable, SHARED / "tools" / "check_tables.py", SHARED / "traces" / name, "out.h5")


@needs_shared
@pytest.mark.parametrize(
    "name", ["standalone", "async", "counters", "pingpong", "stencil", "release3"])
def test_reference_trace(name):
    convert(*reference(name)).close()
    check_tables(name)


@needs_shared
def test_large_reference_trace():
    for packed in (SHARED / "traces" / "allreduce").glob("*.xz"):
        Path(packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    convert(".").close()
    for trace in Path().glob("*.prof"):
        trace.unlink()
    check_tables("allreduce")


@needs_shared
@pytest.mark.parametrize("name", ["killed", "release3-killed"])
def test_killed_reference_trace_is_refused(name):
    assert "did not finish" in run("prof2h5", "-o", "out.h5", *reference(name), status=1).stderr
    assert not list(Path().iterdir())


def test_every_kind_of_record():
    run("every_record", "run", 2, 3)
    file = convert(".")
    types = dict(rows(file["event_types"], "type", "name"))
    events = [(n, types[t], id) for n, t, id in rows(file["events"], "node_id", "type", "id")]
    assert events == [(0, "task", 0), (0, "task", 1), (0, "task", 2), (0, "message", 0),
                      (1, "task", 0), (1, "task", 1), (1, "task", 2), (1, "task", 3),
                      (1, "message", 0)]
    assert ("task", "task", "/infos/task", "") in rows(
        file["event_types"], "name", "role", "infos", "mark_infos")

    infos = rows(
        file["infos/task"], "event", "carried", "small", "large", "real", "real_start", "tag")
    assert infos[1] == (1, 2, -1, 1, 1.25, 0, "abcd")
    assert infos[5] == (6, 3, -2, 2**64 - 3, 1.5, 0.5, "abcd")
    assert file["strings"][file["infos/task"][5]["label"]]["text"] == b"label 2"

    assert rows(file["task_counters"], "event", "cycles", "a%2Fb")[2:5] == [
        (2, 102, -1), (4, 100, -1), (5, 101, 0)]
    assert sorted(rows(file["links"], "from", "to", "kind", "bytes")) == [
        (0, 1, 0, 8), (0, 4, 0, 8), (1, 2, 0, 8), (3, 8, 2, 64), (4, 5, 0, 8), (5, 6, 0, 8),
        (6, 7, 0, 8)]
    assert (5, 1, 1, 1, 1, 2) in rows(
        file["links"], "from", "from_node_id", "from_taskpool_id", "from_id", "to_node_id", "to_id")
    ready = file["ready"][:]
    assert sorted(ready["event"]) == [0, 1, 2, 4, 5, 6, 7]
    assert (ready["time"] <= file["events"][:]["begin"][ready["event"]]).all()

    assert rows(file["marks"], "node_id", "taskpool_id", "id") == [
        (0, -1, 1), (0, -1, 2), (1, -1, 1), (1, -1, 2)]
    assert rows(file["mark_infos/step"], "mark", "number") == [(1, 0), (3, 1)]
    assert rows(file["samples"], "value", "integer", "is_integer")[:2] == [
        (0.25, 0, 0), (2.0**63, 2**63 - 1, 1)]
    gaps = rows(file["gaps"], "node_id", "stream_id", "cause")
    assert [gap[:2] for gap in gaps if "pause" in gap[2]] == [(0, -1), (1, -1)]
    assert rows(file["nodes"], "node_id", "complete") == [(0, 1), (1, 1)]
    assert rows(file["streams"], "node_id", "stream_id", "nb_dropped", "role") == [
        (0, 0, 0, "worker"), (1, 0, 0, "worker")]
    assert (1, -1, "NB", "12") in rows(file["information"], "node_id", "stream_id", "key", "value")
    assert len(file["errors"]) == 0
    assert (file.attrs["layout_version"], file.attrs["time_unit"]) == (1, b"ns")


def test_h5dump_reads_compressed_tables():
    run("every_record", "run", 1, 30000)
    convert(".").close()
    assert "DEFLATE" in run("h5dump", "-p", "-H", "-d", "/events", "out.h5").stdout
    last = run("h5dump", "-d", "/task_counters", "-s", 29999, "-c", 1, "out.h5").stdout
    assert "(29999):{29999,30099,0}" in "".join(last.split())
    assert not run("h5dump", "-H", "out.h5").stderr


def test_payload_at_either_end_both_or_neither():
    trace = Trace()
    work = trace.type("work", "a{int8_t};b{int64_t};c{int16_t}", 24)
    end_only = trace.type("end only", "a{int32_t}", 4)
    first, last = struct.pack("<b7xqh6x", -1, 2**62 + 1, 3), struct.pack("<b7xqh6x", 4, -5, 0)
    thread = trace.stream()
    for i, ends in enumerate([(first, None), (None, last), (None, None), (first, last)]):
        thread.span(work, 10 * i, 10 * i + 5, 0, 0, *ends)
    thread.span(end_only, 50, 51, at_end=bytes(4))
    file = convert(trace.write("a-0.prof"))
    assert file["infos/work"][:].tolist() == [
        (0, 1, -1, 2**62 + 1, 3, 0, 0, 0), (1, 2, 4, -5, 0, 0, 0, 0),
        (3, 3, 4, -5, 0, -1, 2**62 + 1, 3)]
    assert file["infos/work"].dtype["b_start"] == np.int64
    assert file["infos/end only"].dtype.names == ("event", "carried", "a")


def test_columns_widen_after_many_rows():
    trace, count = Trace(), 60000
    work = trace.type("work", "n{int64_t};text{char[8]}", 16)
    thread = trace.stream()
    for i in range(count):
        text = b"cut \xe2\x82" if i == 50000 else b"ok\0junk"
        start = struct.pack("<q8s", -7, b"first") if i == 40000 else None
        thread.span(work, 2 * i, 2 * i + 1, 0, 0, start, struct.pack("<q8s", i, text))
    infos = convert(trace.write("a-0.prof"))["infos/work"][:]
    assert (infos["n"] == np.arange(count)).all() and (infos["event"] == np.arange(count)).all()
    assert np.flatnonzero(infos["n_start"]).tolist() == [40000]
    assert np.flatnonzero(infos["text"] != b"ok").tolist() == [50000]
    assert (infos["text"][50000], infos["text_start"][40000]) == (rb"cut \xE2\x82", b"first")


def test_more_payloads_than_fit_in_memory():
    trace, nb_types, count = Trace(buffer_size=1 << 16), 100, 90
    fields = "n{int32_t};text{char[4000]}"
    types = [trace.type(f"t{i}", fields, 4004) for i in range(nb_types)]
    thread = trace.stream()
    for i in range(nb_types * count):
        thread.span(types[i % nb_types], 2 * i, 2 * i + 1, at_end=struct.pack("<i4000s", i, b"x"))
    file = convert(trace.write("a-0.prof"))
    Path("a-0.prof").unlink()
    for i in range(nb_types):
        assert file[f"infos/t{i}"]["n"].tolist() == list(range(i, nb_types * count, nb_types))


def test_128_bit_integers():
    trace, value = Trace(), -(2**100) - 12345
    wide = trace.type("wide", "x{int128_t}", 16)
    trace.stream().span(wide, 1, 2, at_end=value.to_bytes(16, "little", signed=True))
    [(low, high)] = rows(convert(trace.write("a-0.prof"))["infos/wide"], "x_low", "x_high")
    assert high * 2**64 + low == value


def test_long_values_are_stored_once():
    for rank in range(3):
        trace = Trace(rank)
        trace.information = [("XML", "<x/>" * 3000 + str(rank // 2)), ("k", "old"), ("k", "new")]
        trace.stream(information=[("own", rank)]).span(trace.type("t"), 1, 2)
        trace.write(f"a-{rank}.prof")
    file = convert(".")
    entries = rows(file["information"], "node_id", "stream_id", "key", "value", "dataset")
    assert entries[1:4] == [
        (0, -1, "k", "old", ""), (0, -1, "k", "new", ""), (0, 0, "own", "0", "")]
    values = [file[entry[4]][()].decode() for entry in entries if entry[2] == "XML"]
    assert values == ["<x/>" * 3000 + digit for digit in "001"]
    assert len(file["long_values"]) == 2


ODD_TYPES = {"I/O 100%": "I%2FO 100%25", "计算 é": "计算 é", ".": "%2E", "table": "%74able",
             "_v_x": "%5Fv_x", "_i_x": "%5Fi_x", "": "%", b"\xff": "%FF", "meta": "meta",
             "gemm_2": "gemm_2", "gemm": "gemm"}
ODD_FIELDS = [("event", "event_2"), ("a/b", "a%2Fb"), ("_v_x", "%5Fv_x"), ("index", "index"),
              ("x", "x"), ("x", "x_3"), ("x_2", "x_2"), ("__y__", "%5F_y__"), ("é", "é")]


def write_odd_names():
    fields = ";".join(f"{name}{{int8_t}}" for name, _ in ODD_FIELDS)
    for rank, names in enumerate([ODD_TYPES, ["gemm"]]):
        trace = Trace(rank)
        thread = trace.stream(b"thread \xff")
        for i, name in enumerate(names):
            type = trace.type(name, fields, len(ODD_FIELDS) + rank)
            thread.span(type, 2 * i, 2 * i + 1, at_end=bytes(range(len(ODD_FIELDS) + rank)))
        trace.write(f"my run é-{rank}.prof")


@each_pandas
def test_odd_names_in_pandas(python):
    write_odd_names()
    convert(".").close()
    result = with_pandas(python, """
types = pd.read_hdf("out.h5", "event_types")
result = {p: pd.read_hdf("out.h5", p).to_dict("records") for p in types.infos if p}
assert pd.read_hdf("out.h5", "streams").description[0] == r"thread \\xFF"
assert "计算 é" in list(types.name)
with pd.HDFStore("out.h5", "r") as store:
    assert store.keys() == []
""")
    assert list(result) == [f"/infos/{name}" for name in [*ODD_TYPES.values(), "gemm_3"]]
    fields = {column: i for i, (_, column) in enumerate(ODD_FIELDS)}
    assert list(result.values()) == [
        [{"event": row, "carried": 2, **fields}] for row in range(len(ODD_TYPES) + 1)]


@each_pandas
def test_pandas_reads_every_table(python):
    run("every_record", "run", 2, 20000)
    lengths = {}
    with convert(".") as file:
        file.visititems(lambda name, node: lengths.update(
            {name: len(node)} if "CLASS" in node.attrs else {}))
    assert (lengths["events"], lengths["errors"], len(lengths)) == (40003, 0, 17)
    assert lengths == with_pandas(python, f"""
result = {{name: len(pd.read_hdf("out.h5", name)) for name in {list(lengths)}}}
assert pd.read_hdf("out.h5", "infos/task").large.max() == 2**64 - 1
""")


@pytest.mark.parametrize("flags", [[], ["--ptt-version", 2]])
def test_long_values_that_differ_in_every_rank_stay_out_of_memory(flags):
    def xml(rank):
        return "<object type='PU'/>\n" * 50_000 + f"<host é='{rank % 90}'/>"

    for rank in range(100):
        trace = Trace(rank, buffer_size=1 << 16)
        trace.information = [("XML", xml(rank))]
        trace.write(f"a-{rank}.prof")
    assert peak_mb("-o", "out.h5", *flags, ".", tool="prof2h5") < 64
    with h5py.File("out.h5") as file:
        paths = [path for path, in rows(file["parsec_prof" if flags else "/"]["information"],
                                        "dataset")]
        assert paths[90:] == paths[:10] and len(set(paths)) == 90
        assert all(file[path][()].decode() == xml(rank) for rank, path in enumerate(paths))
    if flags:
        found = with_pandas(sys.executable, 'result = list(pd.read_hdf("out.h5", "nodes").XML)')
        assert found == list(map(xml, range(100)))
    refusal = run("dbpreader", "check", "--spill-dir", "missing", ".", status=1).stderr
    assert refusal.count("temporary file in missing") == 1
