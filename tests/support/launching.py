"""What the tests of `parsec-prof run` and of the mpi backend share."""

import shutil
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, ROOT, program, run
from reading import dump

SUBJECT = program("run_subject")
LAUNCH = [program("parsec-prof"), "run"]
SUMMARY = "parsec-prof: for more"
BACKEND = BUILD / "lib/libparsec_prof_mpi.so"
MPI_SOURCES = [ROOT / f"tests/mca/backends/mpi/{name}.c"
               for name in ("main", "communicators", "mpi4", "other_calls", "requests")]

OPEN_MPI = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
            "OMPI_MCA_rmaps_base_oversubscribe": 1, "OMPI_MCA_btl": "self,vader",
            "OMPI_MCA_pml": "ob1", "OMPI_MCA_oob_tcp_if_include": "lo",
            "OMPI_MCA_mpi_yield_when_idle": 1}

needs_preloading = pytest.mark.skipif(
    "-fsanitize=address" in (BUILD / "compile_commands.json").read_text(),
    reason="sanitized libraries cannot be preloaded into every program")
needs_mpirun = pytest.mark.skipif(not shutil.which("mpirun"), reason="there is no mpirun")
needs_mpi = pytest.mark.skipif(not (shutil.which("mpirun") and BACKEND.exists()),
                               reason="the mpi backend was not built")


def launch(*args, **options):
    return run(*LAUNCH, *args, timeout=60, **options)


def mpirun(*words, status=0, env=None):
    return run("mpirun", *words, status=status, env={**OPEN_MPI, **(env or {})}, timeout=60)


def files():
    """The folder is also the home folder, where other libraries keep their caches."""
    return sorted(path.name for path in Path().iterdir() if path.name != ".cache")


def span_counts(*paths, status=0):
    return Counter(span["type"] for span in dump(*paths, status=status)["span"])


def traces():
    return sorted(Path().glob("x-*.prof"))


def calls(items):
    return [span for span in items["span"] if span["type"].startswith("MPI_")]


def messages(items):
    """The links of messages, which must all have both ends, in the order of cause and effect."""
    links = [link for link in items["link"] if link["kind"] == "message"]
    for link in links:
        assert link["from"]["row"] >= 0 and link["to"]["row"] >= 0, link
        assert link["from"]["time"] <= link["to"]["time"], link
    return links


def traced(count, *command, options=()):
    return ["-n", count, *LAUNCH, "-o", "x", *options, "--", *command]


def printed(result):
    """The (sender, receiver, bytes) of each message, in each receiver's order."""
    arrivals = [tuple(map(int, line.split())) for line in result.stdout.splitlines()]
    return sorted(arrivals, key=lambda arrival: arrival[1])


def linked(links):
    links = sorted(links, key=lambda link: (link["to"]["rank"], link["to"]["time"]))
    return [(link["from"]["rank"], link["to"]["rank"], link["bytes"]) for link in links]
