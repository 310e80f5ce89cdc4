"""One summary for a job, under a real mpirun. These programs do not use MPI themselves."""

import contextlib
import signal
import subprocess
import time
from pathlib import Path

from harness import environment, run
from launching import (LAUNCH, SUBJECT, SUMMARY, files, launch, mpirun, needs_mpirun,
                       needs_preloading, OPEN_MPI)

pytestmark = [needs_preloading, needs_mpirun]


def ranks(count, *steps, options=()):
    return ["-n", count, *LAUNCH, "-o", "x", *options, "--", SUBJECT, "tasks", 10, *steps]


def check_one_summary(result, nb_traces):
    assert result.stderr.count(SUMMARY) == 1 and f"the {nb_traces} traces" in result.stderr
    assert "no events" not in result.stderr


def test_the_last_rank_speaks_and_traces_of_earlier_runs_are_left_out():
    check_one_summary(mpirun(*ranks(3), ":", *ranks(1, "sleep", 300)), 4)
    assert files() == [f"x-{rank}.prof" for rank in range(4)]
    check_one_summary(mpirun(*ranks(2)), 2)


def test_traced_ranks():
    check_one_summary(mpirun(*ranks(4, options=["--traced-ranks", "1,3"])), 2)
    assert files() == ["x-1.prof", "x-3.prof"]


def test_ranks_that_run_without_us():
    check_one_summary(mpirun("-n", 1, "true", ":", *ranks(2)), 2)
    assert files() == ["x-1.prof", "x-2.prof"]


def test_no_events_are_explained_once():
    assert mpirun("-n", 3, *LAUNCH, "true").stderr.count("produced no events") == 1
    assert files() == []


def test_a_rank_that_crashes_speaks_before_the_others_are_killed():
    result = mpirun(*ranks(2, "sleep", 60000), ":", *ranks(1, "stuck", "raise", 11), status=139)
    check_one_summary(result, 3)
    assert "(rank 2) was killed by signal 11" in result.stderr and "doomed" in result.stderr
    assert "x-2.prof.live" not in files() and not list(Path().glob(".parsec-prof*"))


def start(words, env, **options):
    return subprocess.Popen(list(map(str, words)), env=environment(env), text=True,
                            stdin=subprocess.DEVNULL, **options)


def wait_until_stuck(count, process):
    while process.poll() is None and not all(
            "doomed" in run("dbpreader", "dump", f"x-{rank}.prof", status=None).stdout
            for rank in range(count)):
        time.sleep(0.05)


def test_an_interrupted_job_says_where_each_rank_was():
    words = ["mpirun", "--mca", "odls_base_sigkill_timeout", 5, *ranks(3, "stuck", "sleep", 60000)]
    with start(words, OPEN_MPI, stderr=subprocess.PIPE) as job:
        wait_until_stuck(3, job)
        job.send_signal(signal.SIGINT)
        stderr = job.communicate(timeout=60)[1]
    assert stderr.count(SUMMARY) == 1 and stderr.count("still open: doomed") == 3
    assert files() == [*(f"x-{rank}.prof" for rank in range(3)), "x.parsec-prof.txt"]
    kept = Path("x.parsec-prof.txt").read_text()
    assert SUMMARY in kept and kept.count("still open: doomed") == 3
    mpirun(*ranks(1))
    assert "x.parsec-prof.txt" not in files()
    assert Path("x.parsec-prof.txt.old-1").read_text() == kept


def test_no_rank_that_is_told_to_end_exits_before_the_summary():
    """That exit would make mpirun kill the others. The test is the launcher here."""
    with open("log", "a") as log:
        first, second = (
            start(ranks(1, "stuck", "sleep", 60000)[2:],
                  {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": 2}, stderr=log)
            for rank in range(2))
    wait_until_stuck(2, first)
    first.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        first.wait(0.2)
    second.terminate()
    first.wait()
    second.kill()
    second.wait()
    assert SUMMARY in Path("log").read_text()


def test_every_rank_fails():
    check_one_summary(mpirun(*ranks(3, "exit", 4), status=4), 3)


def test_mpirun_as_the_program():
    check_one_summary(launch("-o", "x", "mpirun", "-n", 3, SUBJECT, "tasks", 1, env=OPEN_MPI), 3)
    assert files() == [f"x-{rank}.prof" for rank in range(3)]
