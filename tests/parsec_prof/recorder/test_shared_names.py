"""Runs that share a name, in turn or at once. Each run's number of tasks says which it is."""

import fcntl
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import environment, run
from launching import (LAUNCH, SUBJECT, SUMMARY, files, mpirun, needs_mpirun, needs_preloading,
                       span_counts)

pytestmark = needs_preloading

NAMED = {"PARSEC_MCA_profile_filename": "x", "PARSEC_MCA_profile_topology": "off"}


def pmi(rank, size):
    return {"PMI_RANK": rank, "PMI_SIZE": size}


def slurm(job, rank, size):
    return {"SLURM_JOB_ID": job, "SLURM_STEP_ID": 0, "SLURM_PROCID": rank,
            "SLURM_STEP_NUM_TASKS": size}


def record(tasks, env=None, *steps):
    return run(SUBJECT, "tasks", tasks, *steps, env={**NAMED, **(env or {})}, timeout=60)


@pytest.fixture
def start():
    """Starts a process that records its tasks, and then waits for the file `go`."""
    started = []

    def start_one(tasks, env=None, front=(), **options):
        words = [*front, SUBJECT, "tasks", tasks, "await", "go"]
        started.append(subprocess.Popen(
            list(map(str, words)), env=environment({**NAMED, **(env or {})}), text=True,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options))
        return started[-1]

    yield start_one
    Path("go").touch()
    for process in started:
        process.wait(60)


def waiting(process):
    assert process.stdout.readline() == "waiting\n"
    return process


def finish(processes):
    Path("go").touch()
    said = [process.communicate(timeout=120)[1] for process in processes]
    Path("go").unlink()
    return said


def tasks_by_age():
    """Reads each run by itself, which must be whole."""
    ages = {name.partition(".prof")[2] for name in files() if ".prof" in name}
    return {int(age[5:] or 0): span_counts(*Path().glob(f"x-*.prof{age}"))["work"] for age in ages}


def test_fifty_runs_in_turn_are_all_kept_and_counted_back():
    for number in range(1, 51):
        record(number)
    assert tasks_by_age() == {age: 50 - age for age in range(50)}
    assert len(files()) == 50


def test_fifty_jobs_at_once_are_all_kept_and_each_sums_up_its_own(start):
    jobs = [start(1000 + number, front=LAUNCH) for number in range(50)]
    for job in jobs:
        waiting(job)
    for number, said in enumerate(finish(jobs)):
        path, = re.findall(r"for more: parsec-prof report (\S+)", said)
        assert span_counts(path) == {"work": 1000 + number}
    assert sorted(tasks_by_age().values()) == list(range(1000, 1050))
    assert len(files()) == 50


def test_a_summary_is_of_its_own_job_while_others_start(start):
    Path("go").touch()
    jobs = [start(100 + number, front=LAUNCH) for number in range(30)]
    for number, job in enumerate(jobs):
        said = job.communicate(timeout=120)[1]
        assert said.count(SUMMARY) == 1 and re.search(rf"^ *work +{100 + number} ", said, re.M)
    assert sorted(tasks_by_age().values()) == list(range(100, 130))


def test_the_ranks_of_overlapping_jobs_stay_together(start):
    jobs = [start(job, slurm(job, rank, 3)) for rank in (2, 0, 1) for job in range(1, 9)]
    assert finish([waiting(job) for job in jobs]) == [""] * 24
    assert sorted(tasks_by_age().values()) == [3 * job for job in range(1, 9)]


def test_a_late_rank_follows_its_run(start):
    first = waiting(start(1, slurm(7, 0, 2)))
    for rank in range(2):
        record(10, slurm(8, rank, 2))
    record(1, slurm(7, 1, 2))
    finish([first])
    assert tasks_by_age() == {0: 20, 1: 2} and len(files()) == 4


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_fewer_ranks_without_a_run_id(order):
    for rank in range(3):
        record(1, pmi(rank, 3))
    for tasks in (10, 100):
        for rank in order:
            record(tasks, pmi(rank, 2))
    assert tasks_by_age() == {0: 200, 1: 20, 2: 3}


@needs_mpirun
def test_fewer_ranks_under_open_mpi():
    mpirun("-n", 3, SUBJECT, "tasks", 1, env=NAMED)
    mpirun("-n", 2, SUBJECT, "tasks", 10, env=NAMED)
    assert tasks_by_age() == {0: 20, 1: 3}


def test_a_rank_does_not_stay_in_a_hole_of_the_run_before(start):
    record(1, pmi(0, 2))
    finish([waiting(start(10, pmi(rank, 2))) for rank in (1, 0)])
    assert span_counts(*Path().glob("x-*.prof")) == {"work": 20}
    assert span_counts("x-0.prof.old-1", status=None) == {"work": 1}


def test_a_later_job_does_not_fill_a_hole_in_a_run_that_has_ended():
    record(1, pmi(0, 2))
    os.utime("x-0.prof", (Path("x-0.prof").stat().st_mtime - 3,) * 2)
    for rank in (1, 0):
        record(10, pmi(rank, 2))
    assert files() == ["x-0.prof", "x-0.prof.old-1", "x-1.prof"]
    assert span_counts("x-0.prof", "x-1.prof") == {"work": 20}


@pytest.mark.parametrize("front", [(), LAUNCH])
def test_batch_jobs_without_a_run_id_are_told_apart(start, front):
    order = [(1, 0), (2, 1), (2, 0), (1, 1)]
    said = finish([waiting(start(job, {**pmi(rank, 2), "PBS_JOBID": job}, front))
                   for job, rank in order])
    assert tasks_by_age() == {0: 4, 1: 2} and len(files()) == 4
    assert "".join(said).count("the 2 traces") == (2 if front else 0)


def test_the_logic_that_tells_launches_of_mpichs_mpiexec_apart(start):
    """The proxy is a stand-in: it has the real one's argument, and makes PMI_FD as that does."""
    proxy = ("import os, socket, subprocess, sys; ours, theirs = socket.socketpair();"
             "os.environ['PMI_FD'] = str(theirs.fileno());"
             "subprocess.run(sys.argv[3:], pass_fds=[theirs.fileno()])")
    order = [(1, 0), (2, 1), (2, 0), (1, 1)]
    finish([waiting(start(job, pmi(rank, 2), [sys.executable, "-c", proxy, "--control-port",
                                              f"head:{job}"])) for job, rank in order])
    assert tasks_by_age() == {0: 4, 1: 2}


def test_jobs_that_nothing_tells_apart_get_a_summary_each(start):
    said = finish([waiting(start(job, pmi(rank, 2), LAUNCH)) for job in (1, 2) for rank in (0, 1)])
    assert "x-0.prof.old-1 to x-1.prof.old-1" in said[0] + said[1]
    assert "x-0.prof to x-1.prof\n" in said[2] + said[3]
    assert tasks_by_age() == {0: 4, 1: 2} and len(files()) == 4


def test_a_killed_jobs_meeting_folder_goes_with_the_next(start):
    for killed in [waiting(start(1, pmi(rank, 2), LAUNCH)) for rank in range(2)]:
        killed.send_signal(signal.SIGKILL)
        killed.communicate()
    said = finish([waiting(start(2, pmi(rank, 2), LAUNCH)) for rank in range(2)])
    assert "".join(said).count("the 2 traces x-0.prof to x-1.prof\n") == 1
    assert not list(Path().glob(".parsec-prof*"))


def test_children_go_with_their_run():
    record(1, None, "system", f"{SUBJECT} tasks 2", "fork")
    assert span_counts("x-0.prof") == {"work": 1} and len(list(Path().glob("x-pid*-0.prof"))) == 2
    record(3)
    assert list(Path().glob("x-*.prof")) == [Path("x-0.prof")] and len(files()) == 4


def test_a_number_of_runs_to_keep_deletes_whole_runs_but_none_that_goes_on(start):
    keep = {"PARSEC_MCA_profile_keep": 1}
    running = waiting(start(7))
    for size in (3, 2, 1):
        for rank in range(size):
            record(size, {**pmi(rank, size), **keep})
    finish([running])
    assert tasks_by_age() == {0: 1, 1: 4, 2: 7}


def test_a_start_renames_only_so_many_files():
    record(1)
    for age in range(1, 400):
        shutil.copy("x-0.prof", f"x-0.prof.old-{age}")
    before = {name: Path(name).stat().st_ino for name in files()}
    record(2)
    after = {name: Path(name).stat().st_ino for name in files()}
    assert set(before.values()) < set(after.values())
    assert after["x-0.prof.old-1"] == before["x-0.prof"]
    assert sum(after[name] != inode for name, inode in before.items()) < 300


def test_other_names_are_left_alone():
    others = ["x-2-0.prof", "x-0.prof.gz", "x-01.prof", "xy-0.prof", "x-0.h5", "x.summary.txt"]
    for name in others:
        Path(name).write_text(name)
    record(1)
    record(1)
    assert files() == sorted([*others, "x-0.prof", "x-0.prof.old-1"])


def test_a_process_that_is_stuck_with_the_names_lock_costs_no_trace():
    record(1)
    with open(".x.lock", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        said = record(2).stderr
    assert span_counts(re.search(r"so this one is (\S+)", said)[1]) == {"work": 2}
    assert span_counts(*Path().glob("x-*.prof")) == {"work": 1}
