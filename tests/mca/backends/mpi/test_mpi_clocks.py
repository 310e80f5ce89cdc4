"""Ranks whose clocks differ still share one axis: no message arrives before it was sent."""

import shutil
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, program, run
from launching import (BACKEND, LAUNCH, SUMMARY, messages, mpirun, needs_mpi, needs_preloading,
                       traces)
from pins_tools import Trace
from reading import dump

pytestmark = [needs_preloading, needs_mpi]

STEPS = 20
NAMESPACE = ["unshare", "--time", "--monotonic", 5, "--fork"]
DRIFTING = ["env", f"LD_PRELOAD={BUILD}/tests/libshifted_clock.so",
            "PARSEC_MCA_profile_clock=monotonic"]


def job(wrapper, *command, shifted=2, count=4, env=None):
    words = []
    for rank in range(count):
        words += ["-n", 1, *(wrapper if rank == shifted else []), *command, ":"]
    return mpirun(*words[:-1], env=env)


@pytest.mark.skipif(not (BUILD / "examples/halo").exists(), reason="it needs OpenMP")
@pytest.mark.parametrize("wrapper, shifted", [
    ([], 0), (NAMESPACE, 2), (DRIFTING, 1), (DRIFTING, 0)],
    ids=["one clock", "time namespace", "drift", "drift of the reference"])
def test_halo_exchange(wrapper, shifted):
    if wrapper is NAMESPACE and (not shutil.which("unshare")
                                 or run(*NAMESPACE, "true", status=None).returncode):
        pytest.skip("this user cannot make a time namespace")
    result = job(wrapper, *LAUNCH, "-o", "x", program("halo"), STEPS, shifted=shifted,
                 env={"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": "passive"})
    assert "total heat 4.000000" in result.stdout and result.stderr.count(SUMMARY) == 1
    items = dump(*traces())
    pairs = Counter((link["from"]["rank"], link["to"]["rank"], link["bytes"])
                    for link in messages(items))
    assert pairs == {(rank, (rank + side) % 4, 4096): STEPS for rank in range(4) for side in (1, 3)}
    counts = Counter(span["type"].split(" (")[0] for span in items["span"])
    assert counts["MPI_Isend"] == counts["MPI_Irecv"] == 8 * STEPS
    assert counts["MPI_Waitall"] == 4 * STEPS and counts["update"] == 4 * 8 * STEPS
    assert not items["error"]


def test_each_measurement_states_its_error():
    job(DRIFTING, *LAUNCH, "-o", "x", program("mpi_subject"), "ring")
    errors = Trace().table("information").query("key == 'mpi_clock_error_ns'")
    inexact = zip(errors.node_id, errors.value.astype(int) > 0)
    assert Counter(inexact) == {(rank, rank == 2): 2 for rank in range(4)}


def test_without_synchronisation_the_shift_shows():
    job(DRIFTING, *LAUNCH, "-o", "x", "--mca", "profile_mpi_sync", "none", program("mpi_subject"),
        "ring")
    assert min(link["to"]["time"] - link["from"]["time"] for link in dump(*traces())["link"]) < -1e9


@pytest.mark.parametrize("options", [
    ["--mca", "profile_mpi_sync", "all"], ["--traced-ranks", "1-3"]])
def test_other_teams(options):
    job(DRIFTING, *LAUNCH, "-o", "x", *options, program("mpi_subject"), "ring")
    items = dump(*traces())
    items["link"] = [link for link in items["link"] if link["from"]["rank"] and link["to"]["rank"]]
    assert len(messages(items)) == 20


def test_ranks_find_each_other_among_some_that_run_without_us():
    ring = [program("mpi_subject"), "ring"]
    traced = [*LAUNCH, "-o", "x", *ring]
    mpirun("-n", 1, *ring, ":", "-n", 1, *DRIFTING, *traced, ":", "-n", 1, *traced, ":",
           "-n", 1, *ring)
    items = dump(*traces(), status=3)
    items["link"] = [link for link in items["link"] if link["from"]["rank"] == 1]
    assert len(messages(items)) == 10


@pytest.mark.parametrize("late_ranks, delay_ms", [((0, 1), 1500), ((2,), 3000)],
                         ids=["two teams", "a rank alone"])
def test_ranks_that_leave_mpi_init_late_share_the_axis(late_ranks, delay_ms):
    """Ranks 2 and 3 have another clock in the first case, and rank 2 alone in the second."""
    shifted_ranks = (2,) if 2 in late_ranks else (2, 3)
    words = []
    for rank in range(4):
        shim = f":{BUILD}/tests/libshifted_clock.so" if rank in shifted_ranks else ""
        words += ["-n", 1, "env", f"LD_PRELOAD={BACKEND}:{BUILD}/tests/liblate_init.so{shim}",
                  f"LATE_INIT_MS={delay_ms * (rank in late_ranks)}", program("mpi_subject"),
                  "ring", ":"]
    mpirun(*words[:-1],
           env={"PARSEC_MCA_profile_filename": "x", "PARSEC_MCA_profile_clock": "monotonic"})
    items = dump(*traces())
    delays = [link["to"]["time"] - link["from"]["time"] for link in items["link"]]
    assert len(delays) == 40 and min(delays) > -100_000
    assert "2 separate groups" in items["stderr"]


def test_three_nodes_of_which_one_has_another_clock():
    """Each node is a daemon on this machine, with an address of the loopback interface."""
    Path("agent").write_text('#!/bin/sh\nexport TMPDIR=$(mktemp -dp "$HOME"); shift; eval "$*"\n')
    Path("agent").chmod(0o755)
    ring = [*LAUNCH, "-o", "x", program("mpi_subject"), "ring"]
    result = mpirun("-n", 2, "--host", "127.0.0.2:2", *ring, ":",
                    "-n", 2, "--host", "127.0.0.3:2", *ring, ":",
                    "-n", 2, "--host", "127.0.0.4:2", *DRIFTING, *ring,
                    env={"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo",
                         "OMPI_MCA_plm_rsh_agent": Path("agent").resolve(),
                         "OMPI_MCA_plm_rsh_no_tree_spawn": 1})
    assert len(messages(dump(*traces()))) == 60 and result.stderr.count(SUMMARY) == 1


def test_a_runtime_calls_the_synchronisation_itself():
    job(DRIFTING, program("mpi_embedder"), shifted=0, count=2,
        env={"PARSEC_MCA_profile_filename": "x"})
    items = dump(*traces())
    assert len(messages(items)) == 10 and {span["type"] for span in items["span"]} == {"ball"}
