"""The report on MPI and OpenMP programs that never end, while they run and after they are killed.
"""

import json
import re
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import environment, run
from launching import LAUNCH, OPEN_MPI, needs_mpi, needs_preloading, traces
from ompt_tools import needs_ompt
from report_tools import report, sentences, text

HERE = Path(__file__).parent
SECOND = 10**9
pytestmark = needs_preloading


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    path = tmp_path_factory.mktemp("build") / "ranks"
    run("mpicc", "-g", "-O0", "-fopenmp", HERE / "ranks.c", "-o", path)
    return path


@pytest.fixture(scope="module", params=["gcc", "clang"])
def threads(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("build") / "threads"
    run(request.param, "-g", "-O0", "-fopenmp", HERE / "threads.c", "-o", path)
    return path


@contextmanager
def running(*command, count=0, flags=()):
    launcher = ["mpirun", *flags, "-n", str(count)] if count else []
    process = subprocess.Popen([*launcher, *LAUNCH, "-o", "x", "--", *command],
                               env=environment({**OPEN_MPI, "OMP_WAIT_POLICY": "passive"}),
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield
    finally:
        process.terminate()
        process.wait(60)


def watch(is_reached):
    """Reads the traces of the running program until their report is as wanted."""
    deadline, output = time.monotonic() + 60, ""
    while time.monotonic() < deadline:
        time.sleep(0.2)
        output = run("parsec-prof", "report", "--json", ".", status=None).stdout
        if output and is_reached(json.loads(output)):
            return json.loads(output)
    pytest.fail(output[:4000])


def stuck(count):
    return lambda result: sum(row["stuck"] for row in result["blocked"]) == count


def waited_long(count):
    return lambda result: sum(row["duration_ns"] > SECOND for row in result["blocked"]) == count


def label(where):
    """The comment on the line of a call."""
    name, line = re.search(r"\((\w+\.c):(\d+)\)", where).groups()
    comment = re.search(r"/\* (\w+) \*/$", (HERE / name).read_text().splitlines()[int(line) - 1])
    return comment[1] if comment else "other"


def waits(result):
    return [(row["rank"], label(row["where"]), row["waits_for"]) for row in result["blocked"]]


ANY = "any of ranks 0-2"
DEADLOCKS = {
    "receive": ([0, 1, 2], [(0, "receive", "rank 2"), (1, "receive", "rank 0"),
                            (2, "receive", "rank 1")]),
    "send": ([0, 1], [(0, "send", "rank 1"), (1, "send", "rank 0")]),
    "poll": ([0, 1], [(0, "test", "rank 1"), (1, "test", "rank 0")]),
    "waitall": ([0, 1, 2], [(rank, "waitall", ANY) for rank in range(3)]),
    "wildcard": ([0, 1, 2], [(rank, "wildcard", ANY) for rank in range(3)]),
    "mismatch": ([0, 1], [(0, "broadcast", "rank 1"), (1, "reduction", "rank 0")]),
    "skip": ([1, 3], [(0, "finalize", "rank 1"), (1, "barrier", "rank 3"),
                      (2, "finalize", "rank 1"), (3, "finalize", "rank 1")]),
}


@needs_mpi
@pytest.mark.parametrize("case", DEADLOCKS)
def test_a_deadlock_of_ranks_that_still_run(ranks, case):
    at_fault, expected = DEADLOCKS[case]
    with running(ranks, case, count=len(expected)):
        result = watch(stuck(len(expected)))
    first = result["findings"][0]
    assert result["bound"] == first["cause"] == "deadlock" and waits(result) == expected
    assert first["ranks"] == at_fault and first["gain_ns"] is None
    assert first["lost_ns"] == sum(row["duration_ns"] for row in result["blocked"])


@needs_mpi
def test_a_deadlock_after_the_kill(ranks):
    with running(ranks, "receive", count=2):
        watch(waited_long(2))
    assert report(*traces(), status=3)["bound"] == "deadlock"
    said = sentences(text(*traces(), status=3))
    call = r"in MPI_Recv in receive_first \(ranks\.c:\d+\) for [\d.]+ s"
    assert said.startswith("The run is in a deadlock") and "breaks off" not in said
    assert re.search(f"rank 0 waits for rank 1 {call}, and rank 1 for rank 0 {call}", said)


@needs_mpi
def test_a_slow_rank_is_no_hang(ranks):
    with running(ranks, "slow", count=3):
        result = watch(waited_long(2))
    assert not {"hang", "deadlock"} & {finding["cause"] for finding in result["findings"]}
    assert waits(result) == [(0, "wildcard", ANY), (2, "wildcard", ANY)]
    assert label(re.search("Rank 1 does not wait: .* own code after (.*)", result["verdict"])[1]) \
        == "start"


@needs_mpi
def test_ranks_that_have_stopped_polling_do_not_wait(ranks):
    with running(ranks, "stop", count=3):
        live = watch(lambda result: any(row["rank"] == 2 and row["duration_ns"] > SECOND
                                        for row in result["blocked"]))
    for result in (live, report(*traces(), status=3)):
        assert not {"hang", "deadlock"} & {finding["cause"] for finding in result["findings"]}
        assert waits(result) == [(2, "receive", "rank 0")]


@needs_mpi
def test_a_wait_for_a_rank_that_crashed(ranks):
    with running(ranks, "crash", count=2, flags=["--enable-recovery"]):
        result = watch(stuck(1))
    assert (result["bound"], result["findings"][0]["ranks"]) == ("hang", [1])
    assert waits(result) == [(0, "receive", "rank 1")] and "Rank 1 crashed" in result["verdict"]


@needs_mpi
@needs_ompt
def test_a_hybrid_deadlock_leaves_out_the_idle_threads(ranks):
    with running(ranks, "hybrid", count=2):
        result = watch(stuck(4))
    assert result["bound"] == "deadlock"
    assert [(row["rank"], row["waits_for"], row["in_cycle"]) for row in result["blocked"]] == [
        (0, "rank 1", True), (0, "thread 0", False), (1, "rank 0", True), (1, "thread 0", False)]


@needs_ompt
@pytest.mark.parametrize("case, cycle, advice", [("order", ["second", "second"], "same order"),
                                                 ("held", ["held", "meeting"], "Release the lock")])
def test_a_deadlock_of_threads(threads, case, cycle, advice):
    with running(threads, case):
        watch(stuck(3))
    result = report(*traces(), status=3)
    pair = [row for row in result["blocked"] if row["in_cycle"]]
    assert result["bound"] == "deadlock" and advice in result["findings"][0]["advice"]
    assert sorted(label(row["where"]) for row in pair) == cycle
    assert [row["waits_for"] for row in pair] == [f"thread {row['stream']}" for row in pair[::-1]]


@needs_ompt
def test_a_barrier_that_a_busy_thread_does_not_reach(threads):
    with running(threads, "late"):
        result = watch(waited_long(2))
    late, = {0, 1, 2} - {row["stream"] for row in result["blocked"]}
    assert result["bound"] not in ("hang", "deadlock")
    assert waits(result) == [(0, "late", f"thread {late}")] * 2
    assert f"Thread {late} does not wait" in result["verdict"]
