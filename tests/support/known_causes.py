"""Builds and traces the real programs with a known cause, and checks what is said of them."""

import re
from functools import lru_cache
from pathlib import Path

from harness import ROOT, run
from launching import launch, mpirun, traced, traces
from simulation import diagnose

SOURCES = ROOT / "tests/tools/analysis/diagnosis"
COMPILERS = ["gcc", "clang"]


@lru_cache(maxsize=None)
def build(compiler, source, *flags):
    """Builds in the folder of the first test that asks."""
    output = Path(f"{Path(source).stem}-{compiler}").resolve()
    command = "mpicc" if str(source).startswith("mpi") else compiler
    run(command, "-g", "-O2", *flags, SOURCES / source, "-o", output, "-lm",
        env={"OMPI_CC": compiler, "MPICH_CC": compiler})
    return output


def team_of(threads):
    return {"OMP_NUM_THREADS": threads, "OMP_WAIT_POLICY": "passive"}


def on_threads(*command, threads=4, status=0, **options):
    launch("--no-report", "-o", "x", "--", *command, env=team_of(threads), **options)
    return diagnose(*traces(), status=status)


def on_ranks(*command, options=()):
    mpirun("--bind-to", "none", *traced(4, *command, options=("--no-report", *options)),
           env=team_of(2))
    return diagnose(*traces())


def labels(text):
    """The comments on the lines that a text names, as in "halo (halo.c:12)"."""
    found = set()
    for source, number in re.findall(r"\((\w+_causes\.c):(\d+)\)", text):
        line = (SOURCES / source).read_text().splitlines()[int(number) - 1]
        found.update(re.findall(r"/\* (\w+) \*/$", line))
    return found


def own_findings(result):
    """Those that a busy machine does not cause. Its stalls are real, and may be the largest."""
    return [finding for finding in result["findings"] if finding["cause"] != "stalled_workers"]


def check_finding(finding, case, causes, ranks=(0,)):
    """Its place must be in the case's function, on a line that has the case's name as a comment."""
    assert finding["cause"] in causes.split(), finding
    assert f" {case} (" in finding["where"] and case in labels(finding["where"]), finding
    assert ranks is None or finding["ranks"] == list(ranks), finding
    assert finding["gain_ns"] > 0


def check_first_finding(result, *expected):
    assert own_findings(result), result["verdict"]
    check_finding(own_findings(result)[0], *expected)


def check_healthy(result):
    assert own_findings(result) == []
