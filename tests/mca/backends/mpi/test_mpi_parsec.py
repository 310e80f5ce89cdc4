"""PaRSEC records its own messages, so by default the mpi backend must not record them again."""

from pathlib import Path

import pytest
from harness import ROOT, program, run
from launching import LAUNCH, MPI_SOURCES, messages, mpirun, needs_mpi, needs_preloading, traces
from reading import dump

pytestmark = [needs_preloading, needs_mpi]


@pytest.mark.parametrize("can_trace, options, has_calls", [
    (True, [], False), (True, ["--backends", "parsec,mpi"], True),
    (True, ["--backends", "mpi"], True), (False, [], True),
    (False, ["--mca", "profile_mpi", "clocks"], False)])
def test_calls_beside_parsec(can_trace, options, has_calls):
    """The library is a stand-in, which the program is made to need."""
    Path("parsec.c").write_text("void parsec_init(void) {}\n"
                                + can_trace * "int parsec_profiling_init(int n) { return n; }\n")
    run("cc", "-shared", "-fPIC", "parsec.c", "-o", "libparsec.so")
    run("mpicc", "-I", ROOT, "-D_GNU_SOURCE", *MPI_SOURCES,
        "-o", "app", "-L.", "-Wl,--no-as-needed,-rpath,$ORIGIN", "-lparsec")
    mpirun("-n", 2, *LAUNCH, "-o", "x", *options, "./app", "ring")
    assert len(traces()) == 2 and bool(messages(dump(*traces()))) == has_calls


def test_pairs_after_two_dashes_count_though_mpi_opens_the_trace():
    mpirun("-n", 2, *LAUNCH, "--", "sh", "-c", f"{program('mpi_subject')} ring",
           "--", "--mca", "profile_filename", "x")
    assert len(traces()) == 2
