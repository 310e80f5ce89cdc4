"""prof2h5 as a command: its flags, its exit codes, and what it leaves behind."""

import os
import pty
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from converted import contents, convert, needs_prof2h5, rows
from harness import environment, program, run
from pbt import Trace

pytestmark = needs_prof2h5


def write_trace(path, rank=0, label="test"):
    trace = Trace(rank, label)
    types = [trace.type("gemm"), trace.type("wait")]
    thread = trace.stream()
    for i in range(10):
        thread.span(types[i % 2], 1000 * i, 1000 * i + 500, id=i)
    return trace.write(path)


def files():
    return sorted(os.listdir())


@pytest.mark.parametrize("layout", [[], ["--ptt-version", 1], ["--ptt-version", 2]])
def test_any_number_of_threads_gives_the_same_tables(layout):
    run("every_record", "run", 2, 30000)
    for name, flags in [("a", ["--single-process"]), ("b", ["-j", 2]), ("c", ["--threads", 7])]:
        run("prof2h5", "-o", f"{name}.h5", *flags, *layout, ".")
    assert contents("a.h5") == contents("b.h5") == contents("c.h5")


def test_levels_change_the_size_alone():
    run("every_record", "run", 1, 20000)
    for level in (0, 1, 9):
        run("prof2h5", "-o", f"{level}.h5", "--complevel", level, "--complib", "zlib", ".")
    assert contents("0.h5") == contents("1.h5") == contents("9.h5")
    assert os.path.getsize("0.h5") > 5 * os.path.getsize("1.h5")
    assert convert("--complevel=9", ".")["events"].compression_opts == 9


def test_lacking_library_falls_back():
    result = run("prof2h5", "--complib", "blosc:lz4", "--complevel", 5, write_trace("a-0.prof"))
    assert "using zlib instead of blosc:lz4" in result.stderr
    assert files() == ["a-0.prof", "a-0.prof.h5"]


def test_each_run_gets_its_own_output():
    os.mkdir("traces")
    traces = [write_trace(f"traces/{name}-{rank}.prof", rank, name)
              for name, rank in [("b", 1), ("a", 0), ("b", 0)]]
    outputs = run("prof2h5", *traces).stdout.split()
    assert sorted(outputs) == ["traces/a-0.prof.h5", "traces/b-0.prof.h5"]
    assert [contents(path)["events"][1] for path in sorted(outputs)] == [(10,), (20,)]
    assert sorted(run("prof2h5", "traces").stdout.split()) == sorted(outputs)

    refusal = run("prof2h5", "-o", "both.h5", *traces, status=1).stderr
    assert "a-0.prof" in refusal and "b-0.prof" in refusal
    assert files() == ["traces"]


def test_selection():
    traces = [write_trace(f"a-{rank}.prof", rank) for rank in range(3)]
    file = convert("--from", "2200ns", "--to", "6.1us", "--ranks", "0,2", "--types", "g*", *traces)
    assert rows(file["events"], "node_id", "id") == [(r, i) for r in (0, 2) for i in (2, 4, 6)]


@pytest.mark.parametrize("flags", [
    ["--ptt-version", "3"], ["--complevel", "10"], ["--complib", "zip"], ["--threads", "0"],
    ["--from", "5"], ["--output="], ["--frobnicate"]])
def test_bad_usage(flags):
    result = run("prof2h5", *flags, write_trace("a-0.prof"), status=2)
    assert flags[0].rstrip("=") in result.stderr and "--help" in result.stderr
    assert files() == ["a-0.prof"]


def test_help():
    assert "no trace was given" in run("prof2h5", status=2).stderr
    assert "Examples:" in run("prof2h5", "--help").stdout


def test_output_that_is_an_input_is_refused():
    before = Path(write_trace("a-0.prof")).read_bytes()
    os.symlink("a-0.prof", "soft.h5")
    os.link("a-0.prof", "hard.h5")
    for output in ("a-0.prof", "./a-0.prof", "soft.h5", "hard.h5"):
        assert "also an input" in run("prof2h5", "-o", output, "a-0.prof", status=1).stderr
    assert Path("a-0.prof").read_bytes() == before


def test_forgotten_output_name_costs_no_trace():
    traces = [write_trace(f"a-{rank}.prof", rank) for rank in range(2)]
    before = Path(traces[0]).read_bytes()
    assert "a-0.prof is a trace" in run("prof2h5", "-o", *traces, status=1).stderr
    assert Path(traces[0]).read_bytes() == before


def test_version_1_takes_thousands_of_columns():
    trace = Trace()
    for i in range(3000):
        trace.type(f"t{i}", f"field{i}{{int64_t}}", 8)
    assert convert("--ptt-version", 1, trace.write("a-0.prof"))["events"].attrs["nblocks"] == 3008


@pytest.mark.parametrize("output, cause", [
    ("missing/out.h5", "No such file"), (".", "Is a directory"), ("-", "regular file")])
def test_impossible_output(output, cause):
    assert cause in run("prof2h5", "-o", output, write_trace("a-0.prof"), status=1).stderr
    assert files() == ["a-0.prof"]


def test_killed_run_lists_its_open_spans():
    run("every_record", "run", 2, 5, "kill", status=-signal.SIGKILL)
    said = run("prof2h5", "-o", "out.h5", "run-0.prof", "run-1.prof", status=3).stderr
    assert "run-1.prof: still open: task, id 999" in said and said.count("still open") == 1
    file = convert(".", status=3)
    assert len(file["events"]) == 13
    assert rows(file["nodes"], "complete") == [(1,), (0,)]
    [(row, small)] = rows(file["error_infos/task"], "error", "small")
    assert (*rows(file["errors"], "node_id", "id", "is_open_span")[row], small) == (1, 999, 1, 7)


def test_cut_trace_converts_what_is_whole():
    run("every_record", "run", 1, 100000, env={"PARSEC_MCA_profile_buffer_size": "64K"})
    os.truncate("run-0.prof", os.path.getsize("run-0.prof") // 2)
    file = convert("run-0.prof", status=3)
    assert 1000 < len(file["events"]) < 100000 and len(file["errors"]) > 0


def check_clean_failure(result, cause):
    assert result.returncode == 1, result.stderr
    assert len(result.stderr.splitlines()) == 1 and cause in result.stderr, result.stderr


@pytest.mark.parametrize("layout", [[], ["--ptt-version", 2]])
def test_size_limit_at_any_point_keeps_the_old_output(layout):
    run("every_record", "run", 1, 3000)
    run("prof2h5", "-o", "out.h5", *layout, ".")
    before = Path("out.h5").read_bytes()
    for limit in [0, *range(len(before) - 1, 0, -len(before) // 20)]:
        result = run("prof2h5", "-o", "out.h5", *layout, ".", status=None,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
        check_clean_failure(result, "File too large")
        assert files() == ["out.h5", "run-0.prof"] and Path("out.h5").read_bytes() == before


def test_full_disk_leaves_no_output():
    os.mkdir("disk")
    private = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
    mount = "mount -t tmpfs -o size=64k tmpfs disk"
    if not shutil.which("unshare") or run(*private, mount, status=None).returncode:
        pytest.skip("no file system can be mounted here")
    run("every_record", "run", 1, 50000)
    for flags in ("", "--spill-dir ."):
        script = f'{mount}; "$0" -o disk/out.h5 {flags} run-0.prof; s=$?; ls -A disk; exit $s'
        result = run(*private, script, program("prof2h5"), status=None)
        check_clean_failure(result, "No space left")
        assert result.stdout == ""


def test_signal_leaves_no_output():
    trace = Trace()
    thread = trace.stream()
    for i in range(20000):
        thread.span(trace.type(f"t{i}", "a{int8_t}", 1), 2 * i, 2 * i + 1, at_end=b"\1")
    command = [program("prof2h5"), "-o", "out.h5", trace.write("a-0.prof")]
    with subprocess.Popen(command, env=environment()) as process:
        while process.poll() is None and not any(
                entry.stat().st_size for entry in os.scandir() if entry.name.endswith(".part")):
            time.sleep(0.001)
        process.terminate()
    assert process.returncode == -signal.SIGTERM and files() == ["a-0.prof"]


def test_progress():
    trace = write_trace("a-0.prof")
    assert run("prof2h5", "-o", "out.h5", trace).stderr == ""
    assert "out.h5: 100%" in run("prof2h5", "-o", "out.h5", "--report-progress", trace).stderr
    screen, terminal = pty.openpty()
    subprocess.run([program("prof2h5"), "--report-progress", trace], stderr=terminal, check=True)
    assert b"\ra-0.prof.h5 [" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
