"""The mpi backend on Open MPI: every message is linked, to the very receive that took it."""

import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, ROOT, program, run
from launching import (BACKEND, OPEN_MPI, MPI_SOURCES, SUMMARY, calls, files, launch, linked,
                       messages, mpirun, needs_mpi, needs_preloading, printed, traced, traces)
from reading import dump

pytestmark = [needs_preloading, needs_mpi]

SUBJECT = program("mpi_subject")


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


def test_logic_a_thread_that_waits_for_its_ring_holds_up_no_other():
    assert mpirun(*traced(1, program("mpi_full_ring"))).stdout == "4\n"
    assert len(messages(dump(*traces()))) == 2


def test_receives_that_complete_in_reverse_are_each_looked_at_once():
    env = {"LD_PRELOAD": f"{BACKEND}:{BUILD}/tests/libcount_statuses.so",
           "PARSEC_MCA_profile_filename": "x"}
    result = mpirun("-n", 2, SUBJECT, "reversed", env=env)
    assert linked(messages(dump(*traces()))) == printed(result) and len(printed(result)) == 64
    assert 0 < Path("statuses").stat().st_size <= 64


@pytest.mark.parametrize("place, flags", [
    ("library", []), ("library", ["-DLOOKS_UP"]), ("preloaded", []), ("program", [])])
def test_another_pmpi_tool_works_beside_us(place, flags):
    folder = ROOT / "tests/mca/backends/mpi"
    build = ["mpicc", "-D_GNU_SOURCE", f"-I{ROOT}"]
    run(*build, *flags, "-shared", "-fPIC", folder / "other_tool.c", "-o", "libtool.so")
    tool = {"library": ["-L.", "-ltool", "-Wl,-rpath,$ORIGIN"], "preloaded": [],
            "program": [folder / "other_tool.c"]}[place]
    run(*build, "-g", *MPI_SOURCES, *tool, "-pthread", "-o", "app")
    preload = ["-x", "LD_PRELOAD=./libtool.so"] if place == "preloaded" else []
    result = mpirun(*preload, *traced(2, "./app", "ring"))
    assert result.stderr.count("tool: 1 start, 10 sends, 1 barrier") == 2
    items = dump(*traces())
    assert Counter(span["type"][4:] for span in calls(items)) == {
        "Init_thread": 2, "Send": 20, "Recv": 20, "Barrier": 2, "Finalize": 2}
    assert all("(main.c:" in span["at_begin"]["site"] for span in calls(items))
    assert linked(messages(dump(*traces()))) == printed(result)


def test_pcontrol_pauses_and_resumes():
    mpirun(*traced(2, SUBJECT, "pauses"))
    items = dump(*traces())
    assert Counter(span["type"][4:] for span in calls(items)) == {
        "Init_thread": 2, "Send": 2, "Recv": 2, "Finalize": 2}
    assert linked(messages(items)) == [(1, 0, 12), (0, 1, 12)]
    assert [gap["cause"] for gap in items["gap"]] == ["paused"] * 2


def first_ranks_calls():
    return [(span["type"][4:], span["at_begin"]["peer"], span["at_begin"]["bytes"])
            for span in calls(dump(*traces())) if span["rank"] == 0 and "peer" in span["at_begin"]]


def test_one_sided_calls():
    assert printed(mpirun(*traced(2, SUBJECT, "windows"))) == [(1, 0, 20), (0, 1, 20)]
    assert first_ranks_calls() == [("Win_allocate", -1, 2048), ("Win_fence", -1, 0), ("Put", 1, 20),
                                   ("Win_fence", -1, 0), ("Win_free", -1, 0)]


@pytest.mark.parametrize("component", ["ompio", "^ompio"])
def test_files(component):
    result = mpirun(*traced(2, SUBJECT, "files"), env={"OMPI_MCA_io": component})
    assert printed(result) == [(1, 0, 24), (0, 1, 24)]
    assert first_ranks_calls() == [
        ("File_open", -1, 0), ("File_write_at_all", -1, 24), ("File_sync", -1, 0),
        ("Barrier", -1, 0), ("File_read_at", -1, 8), ("File_close", -1, 0)]


@pytest.mark.parametrize("scenario, ranks, words", [
    ("freed_receive", 2, "its receive was freed"), ("freed_wildcard", 2, "the wrong receives"),
    ("call_in_callback", 1, "from a callback"), ("spawn", 1, "another job")])
def test_what_the_backend_misses_is_in_the_trace(scenario, ranks, words):
    env = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}
    result = mpirun(*traced(ranks, SUBJECT, scenario), env=env)
    [missed] = dump(*traces(), status=3)["missed"]
    assert words in missed["reason"] and "Missed" in result.stderr


@pytest.mark.parametrize("library_has_them", [True, False])
def test_logic_calls_with_large_counts_are_missed(library_has_them):
    """A stand-in adds one such call to the library, and the program uses it if it is there."""
    Path("later.c").write_text(library_has_them * """int PMPI_Send_c(void) { return 0; }
        int MPI_Send_c(void) { return 0; }""")
    Path("app.c").write_text("""int MPI_Init(void *, void *), MPI_Finalize(void);
        __attribute__((weak)) int MPI_Send_c(void);
        int main(void) { MPI_Init(0, 0); if (MPI_Send_c) MPI_Send_c(); return MPI_Finalize(); }""")
    run("cc", "-shared", "-fPIC", "later.c", "-o", "libmpi_later.so")
    run("mpicc", "app.c", "-o", "app", "-L.", "-Wl,--no-as-needed,-rpath,$ORIGIN", "-lmpi_later")
    mpirun(*traced(1, "./app"))
    missed = dump(*traces(), status=3 * library_has_them)["missed"]
    assert ["large counts" in item["reason"] for item in missed] == [True] * library_has_them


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
        if "round" in (span.get("at_begin") or {}):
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
    assert [span["type"][4:] for span in calls(dump(*traces()))] == [
        "Init", "Barrier", "Finalize"] * 2


def test_another_mpi_is_passed_through():
    """A stand-in with integer handles and no PMPI, as the serial stubs of solvers are."""
    Path("other.c").write_text("""int MPI_Init(int *c, char ***v) { return 0; }
        int MPI_Barrier(int comm) { return comm + 1; }""")
    Path("app.c").write_text("""int MPI_Init(int *, char ***), MPI_Barrier(int);
        int main(void) { return MPI_Init(0, 0) + MPI_Barrier(41); }""")
    run("cc", "-shared", "-fPIC", "other.c", "-o", "libother.so")
    run("cc", "-finstrument-functions", "app.c", "-o", "app", "-L.", "-lother",
        "-Wl,-rpath,$ORIGIN")
    assert "not Open MPI" in launch("-o", "x", "./app", status=42).stderr
    [missed] = dump(*traces(), status=3)["missed"]
    assert "not Open MPI" in missed["reason"]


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
        integer :: rank, error, lap, sent(3), got(3)
        call MPI_Init(error)
        call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
        do lap = 1, 3
        call MPI_Irecv(got, 3, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, request, error)
        call MPI_Send(sent, 3, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
        end do
        call MPI_Finalize(error)
        end program""")
    run("mpifort", "-g", "app.f90", "-o", "app")
    mpirun(*traced(2, "./app"))
    items = dump(*traces())
    assert linked(messages(items)) == [(1, 0, 12)] * 3 + [(0, 1, 12)] * 3
    sites = {(span["type"][4:], span["at_begin"]["site"]) for span in calls(items)}
    # With a module's interfaces, gfortran 12 gives some calls the line of the program's heading.
    assert len(sites) == 5 and all(site.startswith("app (app.f90:") for _, site in sites)
    assert sites > {("Irecv", "app (app.f90:8)"), ("Send", "app (app.f90:9)"),
                    ("Wait", "app (app.f90:10)")}
