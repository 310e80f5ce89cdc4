"""Real MPI programs with a known cause, built with each compiler and run on 4 ranks."""

import shutil

import pytest
from known_causes import COMPILERS, build, check_first_finding, check_healthy, labels, on_ranks
from launching import needs_mpi, needs_preloading
from ompt_tools import MS, needs_ompt
from simulation import caveats

ALL = [0, 1, 2, 3]

pytestmark = [needs_mpi, needs_preloading, needs_ompt, pytest.mark.parametrize("cc", COMPILERS),
              pytest.mark.skipif(not shutil.which("mpicc"), reason="there is no mpicc")]


def trace(cc, case, *options):
    flags = ["-fopenmp"] if case.startswith("hybrid") else []
    return on_ranks(build(cc, "mpi_causes.c", *flags), case, options=options)


@pytest.mark.parametrize("case, causes, ranks", [
    ("fixed", "imbalance", [2]),
    ("moving", "imbalance", ALL),
    ("late_sender", "serial imbalance", [0, 2]),
    ("polling", "imbalance", [2]),
    ("one_sided", "imbalance", [2]),
    ("shared_file", "imbalance", [2]),
    ("checkpoint", "serial imbalance", [0]),
    ("input", "serial imbalance", [0]),
    ("output", "serial imbalance", [0]),
    ("pipeline", "critical_path", None),
    ("bandwidth", "communication", ALL),
    ("hybrid_fixed", "imbalance", [2]),
    ("hybrid_moving", "imbalance", ALL),
    ("hybrid_halo", "imbalance", ALL)])
def test_the_cause_its_place_and_its_ranks(cc, case, causes, ranks):
    result = trace(cc, case)
    check_first_finding(result, case, causes, ranks)
    assert (result["efficiency"]["threads"] is not None) == case.startswith("hybrid")
    if case in ("input", "output"):
        assert result["elapsed_ns"] >= 500 * MS


@pytest.mark.parametrize("case", ["balanced", "independent"])
def test_a_healthy_program_is_bound_by_its_work(cc, case):
    result = trace(cc, case)
    check_healthy(result)
    assert result["elapsed_ns"] >= 900 * MS


def test_a_rank_that_only_deals_out_work_puts_no_worker_at_fault(cc):
    result = trace(cc, "dealer")
    check_healthy(result)
    assert "Rank 0 only deals out work" in result["verdict"]


def test_waiting_for_untraced_ranks_is_no_communication(cc):
    result = trace(cc, "fixed", "--traced-ranks", "0,1")
    assert result["bound"] == "unexplained"
    assert caveats(result)["untraced_ranks"] and "not traced" in result["verdict"]
    assert labels(result["waits"][0]["where"]) == {"fixed"}
