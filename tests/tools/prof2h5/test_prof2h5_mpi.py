"""prof2h5-mpi under a real mpirun, against prof2h5."""

import os
import shutil
import signal

import pytest

from converted import contents, reference
from harness import BUILD, SHARED, needs_shared, program, run

pytestmark = pytest.mark.skipif(
    not (BUILD / "bin" / "prof2h5-mpi").exists() or not shutil.which("mpirun"),
    reason="prof2h5-mpi was not built")

OPEN_MPI = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
            "OMPI_MCA_rmaps_base_oversubscribe": 1, "OMPI_MCA_btl": "self,vader",
            "OMPI_MCA_pml": "ob1"}


def mpirun(*words, status=0):
    return run("mpirun", *words, status=status, env=OPEN_MPI, timeout=120)


def command(count, *args):
    return ["-n", count, program("prof2h5-mpi"), *args]


def compare(count, *args, status=0):
    """Checks that both programs write the same tables, and returns what each said."""
    alone = run("prof2h5", "-o", "one.h5", *args, status=status)
    spread = mpirun(*command(count, "-o", "many.h5", *args), status=status)
    expected, found = contents("one.h5"), contents("many.h5")
    assert list(found) == list(expected)
    assert [name for name in expected if found[name] != expected[name]] == []
    return alone.stderr, spread.stderr


def test_same_report():
    run("every_record", "run", 3, 20, "kill", status=-signal.SIGKILL)
    alone, spread = compare(2, "--with-report", ".", status=3)
    assert contents("many.h5")["report/critical_path"][1][0] > 0
    assert spread.count("still open") == alone.count("still open") == 1


@pytest.mark.parametrize("count", [1, 2, 5])
def test_same_tables(count):
    run("every_record", "run", 7, 12000)
    compare(count, ".")
    assert contents("many.h5")["links"][1] == (7 * 12000 + 21 - 1 + 6,)


@pytest.mark.parametrize("flags", [
    ["--ptt-version", 1], ["--ptt-version", 2, "-j", 2],
    ["--ranks", "1-3", "--types", "task", "--complevel", 0]])
def test_same_tables_with_flags(flags):
    run("every_record", "run", 4, 9000)
    compare(3, *flags, ".")


def test_more_processes_than_ranks():
    run("every_record", "run", 2, 3)
    compare(4, ".")


@needs_shared
def test_messages_and_graphs_of_parsec():
    compare(2, "--align", "--dot", SHARED / "traces" / "stencil", *reference("stencil"))
    assert contents("many.h5")["links"][1][0] > 50


def test_killed_and_missing_ranks():
    run("every_record", "run", 4, 5, "kill", status=-signal.SIGKILL)
    os.remove("run-1.prof")
    alone, spread = compare(3, "--ptt-version", 2, ".", status=3)
    assert "task, id 999" in alone
    for line in alone.replace("one.h5", "many.h5").splitlines():
        assert spread.count(line.split(": ", 1)[1]) == 1


def test_runs_are_grouped():
    for name in "ab":
        run("every_record", name, 2, 3)
    outputs = mpirun(*command(2, ".")).stdout.split()
    assert sorted(map(os.path.basename, outputs)) == ["a-0.prof.h5", "b-0.prof.h5"]


def test_common_failures_are_said_once():
    assert mpirun(*command(3, "absent-0.prof"), status=1).stderr.count("absent-0.prof") == 1
    assert mpirun(*command(3, "--complevel", "x", "."), status=2).stderr.count("a number") == 1


@pytest.mark.parametrize("args, cause", [
    (["--spill-dir", "missing", "."], "temporary file in missing"),
    (["absent-0.prof"], "process 1: "),
    (["run-0.prof", "run-1.prof"], "same traces")])
def test_one_failing_process_ends_the_job(args, cause):
    run("every_record", "run", 3, 100)
    result = mpirun(*command(1, "-o", "out.h5", "."), ":", *command(1, "-o", "out.h5", *args),
                    status=1)
    assert cause in result.stderr
    assert not [name for name in os.listdir() if "out.h5" in name]


def test_prof2h5_is_free_of_mpi():
    assert "libmpi" in run("ldd", program("prof2h5-mpi")).stdout
    assert "libmpi" not in run("ldd", program("prof2h5")).stdout
