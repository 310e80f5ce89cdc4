"""The calls that MPI 4 added, on Open MPI 5: the one in PATH, or in the prefix $OPEN_MPI_5. The
backend is the same, whichever release it was built with."""

import os
import re
import shutil
from pathlib import Path

import pytest
from harness import ROOT, run
from launching import (calls, MPI_SOURCES, OPEN_MPI, linked, messages, needs_mpi, needs_preloading,
                       printed, traced, traces)
from reading import dump

pytestmark = [needs_preloading, needs_mpi]

ENV = {**OPEN_MPI, "OMPI_CC": "cc", "OMPI_MCA_btl": "self,sm"}


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    prefix = Path(os.environ.get("OPEN_MPI_5") or Path(shutil.which("mpirun")).parents[1])
    if int(re.search(r"(\d+)\.", run(prefix / "bin/mpirun", "--version").stdout)[1]) < 5:
        pytest.skip("set OPEN_MPI_5 to the prefix of Open MPI 5")
    subject = tmp_path_factory.mktemp("mpi") / "subject"
    run(prefix / "bin/mpicc", "-D_GNU_SOURCE", f"-I{ROOT}", *MPI_SOURCES, "-pthread", "-o", subject,
        env=ENV)
    return lambda scenario, ranks=2: run(prefix / "bin/mpirun", "--oversubscribe",
                                         *traced(ranks, subject, scenario), env=ENV, timeout=60)


@pytest.mark.parametrize("scenario, ranks, count", [
    ("exchanges", 2, 13), ("partitions", 2, 12), ("sessions", 2, 4), ("completions", 2, 241),
    ("persistent", 2, 9), ("probes", 2, 4), ("communicators", 4, 36)])
def test_links_are_what_the_program_saw(job, scenario, ranks, count):
    result = job(scenario, ranks)
    items = dump(*traces())
    assert len(printed(result)) == count and not items["error"]
    assert linked(messages(items)) == printed(result)


def test_each_start_of_a_persistent_collective_has_its_envelope(job):
    job("persistent_collectives")
    items = dump(*traces())
    spans = [span for span in calls(items) if "bytes" in span["at_begin"]]
    assert [span["type"][4:] for span in spans] == ["Bcast_init", *["Bcast_start", "Start"] * 2] * 2
    assert {(span["at_begin"]["peer"], span["at_begin"]["bytes"]) for span in spans} == {(1, 12)}
    rounds = [span["at_begin"]["round"] for span in spans if "round" in span["at_begin"]]
    assert rounds[:2] == rounds[2:] and rounds[0] != rounds[1]
    assert [(link["from"]["type"], link["to"]["type"]) for link in items["link"]] == [
        ("MPI_Bcast_start", "MPI_Wait")] * 4
