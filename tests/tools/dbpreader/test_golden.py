"""Files of every released format still read as they did when they were written."""

import shutil
from pathlib import Path

import h5py
import pytest

import native
from converted import convert, each_pandas, needs_prof2h5, rows, with_pandas
from harness import ROOT, run
from reading import dump

TRACES = ["golden-0.prof", "golden-1.prof"]


@pytest.fixture(autouse=True, params=sorted((ROOT / "tests" / "golden").glob("[0-9]*")),
                ids=lambda folder: folder.name)
def golden(request, in_empty_folder):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)


def tables_of(file):
    names = []
    file.visit(names.append)
    return [name for name in names if getattr(file[name], "dtype", None) and file[name].dtype.names]


@needs_prof2h5
@pytest.mark.parametrize("folded", [False, True])
def test_the_traces_give_the_same_tables(folded):
    if folded:
        run("dbpreader", "recover", TRACES[1], status=3)
    with h5py.File("golden.h5") as old, convert(*TRACES, status=3) as new:
        assert len(tables_of(old)) > 12
        for name in tables_of(old):
            columns = [column for column in old[name].dtype.names if column != "reason"]
            assert rows(new[name], *columns) == rows(old[name], *columns), name


def test_the_traces_have_what_the_program_recorded():
    items = dump(*TRACES, status=3)
    for rank in (0, 1):
        tasks = [s for s in items["span"] if s["rank"] == rank and s["taskpool"] == 1]
        assert [span["id"] for span in tasks] == [n if n % 7 else 2**64 - 1 - n for n in range(28)]
        payload = dict(a=-1, b=25, c=-(2**63), d=0.5, e=-0.25, f="text", g="odd")
        assert tasks[25]["at_end"] == payload
        nested = [s["id"] for s in items["span"] if s["rank"] == rank and s["taskpool"] == 4]
        assert nested == [100, 1, 100, 2, 100, 3, 100]
    counts = {kind: len(items[kind]) for kind in ("span", "mark", "sample", "counters", "ready")}
    assert counts == dict(span=78, mark=2, sample=4, counters=56, ready=56)
    assert len(items["link"]) == 2 * (24 + 2 + 1 + 5) + 2
    assert [error["id"] for error in items["error"] if "id" in error] == [1000]
    Path("golden-1.prof.live").unlink()
    assert len(dump(*TRACES, status=3)["span"]) < 78


def test_the_traces_have_joint_records():
    blocks = native.blocks(Path(TRACES[0]).read_bytes())
    assert set(native.JOINT) <= {record.kind for block in blocks if block.kind == native.EVENTS
                                 for record, _ in native.stored_records(block)}


def test_the_flood_has_its_spans_until_it_was_throttled():
    blocks = native.blocks(Path("flood/flood-0.prof").read_bytes())
    assert any(500 < block.records and block.size < 2 * block.records for block in blocks)
    items = dump("flood/flood-0.prof")
    assert [span["id"] for span in items["span"]] == list(range(len(items["span"])))
    assert len(items["span"]) > 250
    assert [gap["count"] for gap in items["gap"] if gap["cause"] == "throttled"] == [10]


@each_pandas
def test_pandas_reads_the_tables(python):
    tables = ("events", "links", "infos/task")
    script = f"result = [len(pd.read_hdf('golden.h5', t)) for t in {tables}]"
    assert with_pandas(python, script) == [78, 66, 46]
