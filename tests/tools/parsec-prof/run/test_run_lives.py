"""Programs under `parsec-prof run` that start the recorder many times, fork workers, or detach."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import run
from launching import SUBJECT, SUMMARY, files, launch, needs_preloading, span_counts

pytestmark = needs_preloading


def children():
    return sorted((span_counts(path) for path in Path().glob("x-pid*-0.prof")), key=str)


def test_many_pairs_of_init_and_fini_make_one_trace():
    said = launch("-o", "x", SUBJECT, "cycles", 10).stderr
    assert files() == ["x-0.prof"] and span_counts("x-0.prof") == {"solve": 10}
    assert said.count(SUMMARY) == 1 and re.search(r"^ *solve +10 ", said, re.M)


def test_that_trace_is_finished_after_each_fini():
    launch("-o", "x", SUBJECT, "cycles", 2, "system", "cp x-0.prof copy.prof", "cycles", 3,
           "raise", 9, status=-9)
    assert span_counts("copy.prof") == {"solve": 2} and span_counts("x-0.prof") == {"solve": 5}
    assert files() == ["copy.prof", "x-0.prof"]


def test_a_kill_in_a_later_pair_loses_nothing():
    launch("-o", "x", SUBJECT, "cycles", 3, "tasks", 4, "raise", 9, status=-9)
    assert span_counts("x-0.prof", status=3) == {"solve": 3, "work": 4}


@pytest.mark.parametrize("command",
                         ["mv x-0.prof first.prof", "cp x-0.prof first.prof; rm x-0.prof"])
def test_a_finished_trace_that_the_program_takes_away_is_left_to_it(command):
    launch("-o", "x", SUBJECT, "cycles", 2, "system", command, "cycles", 3)
    assert span_counts("first.prof") == {"solve": 2} and span_counts("x-0.prof") == {"solve": 3}
    assert files() == ["first.prof", "x-0.prof"]


def test_forked_workers_are_traced_on_request_and_end_cleanly():
    said = launch("-o", "x", "--children", SUBJECT, "tasks", 1, "worker", 2, "worker", 3, "worker",
                  0).stderr
    assert span_counts("x-0.prof") == {"work": 1} and children() == [{"work": 2}, {"work": 3}]
    assert "children left 2 traces" in said and len(files()) == 3


@pytest.mark.parametrize("env", [{}, {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_PROCID": 0}])
@pytest.mark.parametrize("reverse", [False, True])
def test_the_report_of_all_the_files_is_the_parents(env, reverse):
    launch("-o", "x", "--children", SUBJECT, "tasks", 1, "worker", 2, "worker", 3, env=env)
    paths = sorted(Path().glob("x-*.prof"), reverse=reverse)
    result = run("parsec-prof", "report", *paths)
    assert re.search(r"^ *work +1 ", result.stdout, re.M)
    assert "child processes, such as x-pid" in result.stderr


@pytest.mark.parametrize("child", [("worker", 2), ("fork",), ("system", f"{SUBJECT} tasks 2")])
def test_otherwise_the_trace_says_that_they_are_missing(child):
    said = launch("-o", "x", SUBJECT, "tasks", 1, *child).stderr
    assert "--children traces them" in said and "Nothing was lost" not in said
    assert files() == ["x-0.prof"]
    assert "Child processes were not" in run("dbpreader", "check", "x-0.prof", status=3).stderr


def test_a_child_that_records_nothing_is_not_missed():
    launch("-o", "x", SUBJECT, "tasks", 1, "worker", 0, "system", f"{SUBJECT} sleep 0")
    assert span_counts("x-0.prof") == {"work": 1}


def test_a_child_whose_parent_ends_at_once_is_traced_or_missed():
    said = launch("-o", "x", SUBJECT, "tasks", 1, "background", "more", 5).stderr
    is_missed = run("dbpreader", "check", "x-0.prof", status=None).returncode == 3
    assert "Child processes were not" in said if is_missed else children() == [{"work": 5}]


def test_a_daemon_is_traced_and_its_parents_end_is_no_crash():
    """The daemon keeps the command's output open, so it has ended when that returns."""
    said = launch("-o", "x", SUBJECT, "tasks", 1, "daemon", "more", 5).stderr
    assert span_counts("x-0.prof") == {"work": 1} and children() == [{"work": 5}]
    assert "did not finish" not in said and len(files()) == 2


@pytest.mark.parametrize("detach", ["daemon(0, 1)", "if (fork()) return 0"])
@pytest.mark.parametrize("delay", [0, 300000])
def test_a_daemon_from_before_the_first_construct_is_traced(detach, delay):
    Path("early.c").write_text(f"""#include <unistd.h>
        int main(void) {{
            {detach};
            usleep({delay});
        #pragma omp parallel num_threads(2)
            usleep(1);
        }}""")
    if run("cc", "-g", "-fopenmp", "-o", "early", "early.c", status=None).returncode:
        pytest.skip("the compiler has no OpenMP")
    said = launch("-o", "x", "./early").stderr
    spans, = children()
    assert sum(count for name, count in spans.items() if "main" in name) == 2, spans
    assert "goes on as a daemon" in said or "only its children did" in said


def test_quick_exit_is_no_crash():
    launch("-o", "x", SUBJECT, "tasks", 3, "quick_exit", 0)
    assert span_counts("x-0.prof") == {"work": 3}


def test_a_program_may_clear_its_environment():
    said = launch("-o", "x", SUBJECT, "clearenv", "tasks", 3,
                  env={"PMI_RANK": 1, "PMI_SIZE": 2}).stderr
    assert SUMMARY in said and span_counts("x-1.prof", status=None) == {"work": 3}


POOL = """import ctypes, multiprocessing
def job(_):
    ctypes.CDLL("./kernel.so").kernel()
job(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.map(job, range(4))
    pool.close()
    pool.join()
"""


@pytest.mark.skipif(not shutil.which("clang"), reason="libgomp cannot be used after a fork")
def test_the_openmp_of_pythons_forked_pool():
    Path("kernel.c").write_text("""#include <unistd.h>
        void kernel(void) {
        #pragma omp parallel num_threads(2)
            usleep(2000);
        }""")
    if run("clang", "-g", "-fopenmp", "-shared", "-fPIC", "-o", "kernel.so", "kernel.c",
           status=None).returncode:
        pytest.skip("Clang has no OpenMP")
    launch("-o", "x", "--children", sys.executable, "-c", POOL)
    spans = sum(children(), span_counts("x-0.prof"))
    assert sum(count for name, count in spans.items() if "kernel" in name) == 10, spans
