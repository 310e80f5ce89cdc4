"""Traces recorded for aarch64 convert here, and the other way round. scripts/aarch64 runs this."""

import os
import signal
from pathlib import Path

import pytest

import test_property
from converted import convert, rows
from harness import ROOT, run

CROSS = Path(os.environ.get("PARSEC_PROF_AARCH64_BUILD", ROOT / "build-aarch64"))


def emulated(name, *args, **options):
    path = CROSS / ("bin" if name == "dbpreader" else "tests") / name
    return run("qemu-aarch64", "-L", CROSS / "root", path, *args, **options)


@pytest.mark.parametrize("seed", range(4))
def test_random_programs_come_out_as_they_went_in(seed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(test_property, "run", emulated)
    test_property.test_what_goes_in_comes_out(seed)


def test_a_killed_run_gives_the_tables_of_a_native_one(tmp_path_factory, monkeypatch):
    def tables(record):
        monkeypatch.chdir(tmp_path_factory.mktemp("run"))
        record("golden_host", 0, "finish")
        record("golden_host", 1, "kill", status=-signal.SIGKILL)
        assert Path("golden-1.prof.live").is_file()
        with convert("golden-0.prof", "golden-1.prof", status=3) as file:
            return (sorted(rows(file["events"], "node_id", "type", "taskpool_id", "id", "flags")),
                    rows(file["infos/task"], "carried", *"abcdefg"),
                    sorted(rows(file["links"], "kind", "bytes")),
                    rows(file["strings"], "text"))

    foreign = tables(emulated)
    assert all(foreign) and foreign == tables(run)


def test_the_aarch64_reader_reads_the_golden_traces():
    traces = sorted(ROOT.glob("tests/golden/1/golden-*.prof"))
    native = run("dbpreader", "dump", *traces, status=3).stdout
    assert len(native.splitlines()) > 100
    assert emulated("dbpreader", "dump", *traces, status=3).stdout == native
