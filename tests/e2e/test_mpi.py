"""The mpi backend on Open MPI: every message is linked, to the very receive that took it."""

import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from harness import program, run
from launching import (BACKEND, LAUNCH, SUMMARY, files, launch, messages, mpirun, needs_mpi,
                       needs_preloading, traces, OPEN_MPI)
from reading import dump

pytestmark = [needs_preloading, needs_mpi]

SUBJECT = program("mpi_subject")


def traced(count, *command, options=()):
    return ["-n", count, *LAUNCH, "-o", "x", *options, "--", *command]


def printed(result):
    """The (sender, receiver, bytes) of each message, in each receiver's order."""
    arrivals = [tuple(map(int, line.split())) for line in result.stdout.splitlines()]
    return sorted(arrivals, key=lambda arrival: arrival[1])


def linked(links):
    links = sorted(links, key=lambda link: (link["to"]["rank"], link["to"]["time"]))
    return [(link["from"]["rank"], link["to"]["rank"], link["bytes"]) for link in links]


@pytest.mark.parametrize("scenario, ranks, count", [
    ("ring", 3, 30), ("out_of_order", 2, 7), ("completions", 2, 241), ("persistent", 2, 9),
    ("probes", 2, 4), ("oddities", 2, 8), ("communicators", 4, 36), ("message_in_finalize", 2, 1)])
def test_links_are_what_the_program_saw(scenario, ranks, count):
    result = mpirun(*traced(ranks, SUBJECT, scenario))
    items = dump(*traces())
    assert len(printed(result)) == count and not items["error"]
    assert linked(messages(items)) == printed(result)
    assert result.stderr.count(SUMMARY) == 1


def test_threads():
    result = mpirun(*traced(2, SUBJECT, "threads"))
    links = messages(dump(*traces()))
    assert Counter(linked(links)) == Counter(printed(result)) and len(links) == 180


def test_payloads_of_a_wildcard_receive():
    mpirun(*traced(2, SUBJECT, "out_of_order"))
    items = dump(*traces())
    asked = [(span["at_begin"]["peer"], span["at_begin"]["tag"])
             for span in items["span"] if span["type"] == "MPI_Irecv"]
    assert asked == [(0, 5), (-2, 5), (0, -1)] * 2
    assert [mark["payload"] for mark in items["mark"]] == [
        {"peer": 0, "tag": 5, "communicator": 0, "bytes": 4 * words} for words in (7, 6, 4, 3)]


def test_collectives():
    mpirun(*traced(4, SUBJECT, "collectives"))
    found = {}
    for span in dump(*traces())["span"]:
        if "peer" in (span.get("at_begin") or {}):
            found.setdefault(span["type"][4:], []).append(span["at_begin"])
    assert {name: (calls[0]["peer"], [call["bytes"] for call in calls])
            for name, calls in found.items()} == {
        "Bcast": (2, [12] * 4), "Iallreduce": (-1, [20] * 4), "Gatherv": (1, [4, 8, 12, 16]),
        "Scatter": (0, [8] * 4), "Alltoallv": (-1, [32] * 4), "Reduce_scatter": (-1, [40] * 4),
        "Cart_create": (-1, [0] * 4), "Neighbor_alltoall": (-1, [24] * 4)}
    ids = {call["communicator"] for call in found["Neighbor_alltoall"]}
    assert len(ids) == 1 and ids != {0}


def check_half_of_a_ring(result, status):
    """Ranks 1 and 2 of 4 are traced."""
    assert len(printed(result)) == 40 and result.stderr.count(SUMMARY) == 1
    assert files() == ["x-1.prof", "x-2.prof"]
    links = dump(*traces(), status=status)["link"]
    whole = [link for link in links if min(link["from"]["row"], link["to"]["row"]) >= 0]
    assert len(links) == 30 and linked(whole) == [(1, 2, 4 * words) for words in range(2, 12)]


def test_ranks_that_are_left_out():
    result = mpirun(*traced(4, SUBJECT, "ring", options=["--traced-ranks", "1-2"]))
    check_half_of_a_ring(result, 0)


def test_ranks_that_run_without_us():
    plain = ["-n", 1, SUBJECT, "ring"]
    check_half_of_a_ring(mpirun(*plain, ":", *traced(2, SUBJECT, "ring"), ":", *plain), 3)


def test_abort():
    result = mpirun(*traced(2, SUBJECT, "abort_job"), status=6)
    assert result.stderr.count(SUMMARY) == 1 and "code=6" in result.stderr
    assert not list(Path().glob(".parsec-prof*"))
    items = dump(*traces(), status=3)
    assert len(messages(items)) == 20
    assert "MPI_Abort" in [error.get("type") for error in items["error"]]


def test_preloading_is_enough_and_other_programs_are_left_alone():
    env = {"LD_PRELOAD": BACKEND, "PARSEC_MCA_profile_filename": "x"}
    assert "libmpi" not in run("cat", "/proc/self/maps", env=env).stdout and files() == []
    mpirun("-n", 2, SUBJECT, "ring", env=env)
    assert len(messages(dump(*traces()))) == 20


def test_a_library_that_python_loads_privately():
    code = """if True:
        import ctypes as c
        mpi = c.CDLL("./libuser.so")
        mpi.work()"""
    Path("user.c").write_text("""#include <mpi.h>
        int work(void) { MPI_Init(0, 0); MPI_Barrier(MPI_COMM_WORLD); return MPI_Finalize(); }""")
    run("mpicc", "-shared", "-fPIC", "user.c", "-o", "libuser.so")
    mpirun(*traced(2, sys.executable, "-c", code))
    assert [span["type"] for span in dump(*traces())["span"]] == ["MPI_Barrier", "MPI_Finalize"] * 2


def test_another_mpi_is_passed_through():
    """A stand-in with integer handles and no PMPI, as the serial stubs of solvers are."""
    Path("other.c").write_text("""int MPI_Init(int *c, char ***v) { return 0; }
        int MPI_Barrier(int comm) { return comm + 1; }""")
    Path("app.c").write_text("""int MPI_Init(int *, char ***), MPI_Barrier(int);
        int main(void) { return MPI_Init(0, 0) + MPI_Barrier(41); }""")
    run("cc", "-shared", "-fPIC", "other.c", "-o", "libother.so")
    run("cc", "app.c", "-o", "app", "-L.", "-lother", "-Wl,-rpath,$ORIGIN")
    assert "not Open MPI" in launch("./app", status=42).stderr


def test_one_process_without_mpirun():
    launch("-o", "x", SUBJECT, "ring", env={**OPEN_MPI, "OMPI_MCA_ess_singleton_isolated": 1})
    assert len(messages(dump("x-0.prof"))) == 10


@pytest.mark.skipif(not shutil.which("mpifort") or not shutil.which("gfortran"),
                    reason="there is no Fortran compiler")
@pytest.mark.parametrize("binding, request_type", [
    ("include 'mpif.h'", "integer"), ("use mpi", "integer"), ("use mpi_f08", "type(MPI_Request)")])
def test_fortran(binding, request_type):
    Path("app.f90").write_text(f"""program app
        {binding}
        {request_type} :: request
        integer :: rank, error, sent(3), got(3)
        call MPI_Init(error)
        call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
        call MPI_Irecv(got, 3, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, request, error)
        call MPI_Send(sent, 3, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        call MPI_Finalize(error)
        end program""")
    run("mpifort", "app.f90", "-o", "app")
    mpirun(*traced(2, "./app"))
    assert linked(messages(dump(*traces()))) == [(1, 0, 12), (0, 1, 12)]
