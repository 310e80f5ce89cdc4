"""Real OpenMP programs with a known cause, built with each compiler and run on its runtime."""

import os
import re

import pytest
from known_causes import (COMPILERS, build, check_finding, check_first_finding, check_healthy,
                          labels, on_threads, own_findings)
from launching import needs_preloading, traces
from ompt_tools import CHOLESKY, MS, needs_ompt
from simulation import caveats, diagnose

pytestmark = [needs_ompt, needs_preloading, pytest.mark.parametrize("cc", COMPILERS)]


def trace(cc, case, **options):
    return on_threads(build(cc, "omp_causes.c", "-fopenmp"), case, **options)


def promised_speedup(workers):
    result = diagnose("--workers", workers, *traces())
    if "predictions" in caveats(result):
        return 1
    return result["elapsed_ns"] / result["predictions"][-1]["elapsed_ns"]


def regions(result):
    return {row["name"]: row["count"] for row in result["types"]
            if row["name"].startswith("parallel ")}


@pytest.mark.parametrize("case, cause", [
    ("uneven", "imbalance"), ("triangular", "imbalance"), ("moving", "imbalance"),
    ("fixed", "imbalance"), ("serial", "serial"), ("single", "serial"), ("producer", "serial")])
def test_the_cause_and_its_place(cc, case, cause):
    check_first_finding(trace(cc, case), case, cause)


def test_code_before_the_first_region_counts(cc):
    result = trace(cc, "preamble")
    check_first_finding(result, "preamble", "serial")
    assert result["elapsed_ns"] >= 450 * MS


@pytest.mark.parametrize("case", ["critical", "ordered", "lock"])
def test_more_threads_do_not_help_against_a_lock(cc, case):
    result = trace(cc, case)
    check_first_finding(result, case, "contention")
    assert (result["waits"][0]["kind"], labels(result["waits"][0]["where"])) == ("lock", {case})
    assert promised_speedup(16) < 2


@pytest.mark.parametrize("case", ["balanced", "small_team", "generations"])
def test_a_healthy_program_is_bound_by_its_work(cc, case):
    check_healthy(trace(cc, case))


def test_one_thread_tells_what_four_would_do(cc):
    check_healthy(trace(cc, "balanced", threads=1))
    assert 3 < promised_speedup(4) <= 4


def test_threads_that_share_a_core_are_stalled(cc):
    core = min(os.sched_getaffinity(0))
    result = trace(cc, "compute", preexec_fn=lambda: os.sched_setaffinity(0, {core}))
    check_finding(result["findings"][0], "compute", "stalled_workers")
    assert re.search(r"4 threads share 1 (core|CPU)", result["findings"][0]["advice"])


def test_hidden_helper_threads_are_no_workers(cc):
    result = trace(cc, "target_nowait", status=3 if cc == "gcc" else 0)  # libgomp's are missed
    assert result["workers"]["count"] == 1
    assert result["work_ns"] <= result["elapsed_ns"]


def test_regions_that_end_their_functions_stay_apart(cc):
    names = sorted(regions(trace(cc, "tail_calls")))
    assert [(name.split()[1], labels(name)) for name in names] == [("fast", {"fast"}),
                                                                   ("slow", {"slow"})]


def test_a_region_in_an_unrolled_loop_stays_one(cc):
    (name, count), = regions(trace(cc, "unrolled")).items()
    assert (labels(name), count) == ({"unrolled"}, 8 * 4)


def test_tiny_tasks_on_one_thread_are_overhead(cc):
    first = own_findings(trace(cc, "tiny_tasks", threads=1))[0]
    assert first["cause"] in ("runtime_overhead", "profiler") and "fibonacci" in first["where"]


def test_small_tiles_are_overhead(cc):
    """Whether it is the creator that cannot keep up depends on the cores and on the runtime."""
    result = on_threads(build(cc, CHOLESKY, "-fopenmp"), 64, 8)
    if result["breakdown"]["stalled_workers_ns"] > 0.75 * result["elapsed_ns"]:
        pytest.skip("the machine is so busy that the stalls hide all else")
    first = own_findings(result)[0]
    assert first["cause"] == "runtime_overhead" and "larger tiles" in first["advice"], first
    assert "omp_cholesky.c" in first["where"]
