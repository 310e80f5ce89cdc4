"""Under `parsec-prof run`, an OpenMP program keeps its own runtime and comes to no harm."""

import os
import resource
import shutil
import sys
from pathlib import Path

import pytest
from harness import run
from launching import (
    LAUNCH, SUMMARY, files, launch, mpirun, needs_mpirun, needs_preloading, span_counts,
)
from ompt_tools import LIBOMP, OmpTrace, compiler, compilers, needs_ompt
from pins_tools import needs_prof2h5

__all__ = ["compiler", "compilers"]
pytestmark = [needs_preloading, needs_ompt, needs_prof2h5]

PASSIVE = {"OMP_NUM_THREADS": 3, "OMP_WAIT_POLICY": "passive"}


def build(body="", *flags):
    Path("app.c").write_text("""#include <omp.h>
        #include <stdio.h>
        #include <stdlib.h>
        int main(int argc, char **argv) {
            int count = 0;
            %s
            #pragma omp parallel num_threads(2) reduction(+ : count)
            count++;
            return count != 2;
        }""" % body)
    run("gcc", "-fopenmp", "app.c", "-o", "app", *flags)


def nb_members(path="app-0.prof"):
    return sum(count for name, count in span_counts(path).items() if name.startswith("parallel "))


@pytest.mark.parametrize("flags", [[], ["--libomp=always"], ["--libomp", "never"]])
def test_a_program_of_gcc_runs_on_libgomp_alone(flags):
    build('system("cat /proc/$PPID/maps");')
    result = launch(*flags, "sh", "-c", "./app; true")
    assert "libgomp." in result.stdout and "libomp." not in result.stdout
    assert SUMMARY in result.stderr and nb_members() == 2


def test_threads_are_bound_as_without_us():
    build('printf("%d %d", omp_get_num_procs(), omp_get_num_places());')
    settings = {"OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}
    assert launch("./app", env=settings).stdout == run("./app", env=settings).stdout


def test_a_depend_list_that_an_iterator_leaves_empty(compiler):
    result = launch("--no-report", compiler.build("tasks.c"), "iterated", 8, env=PASSIVE)
    assert OmpTrace("tasks.c", result).edges() == {("iterated", "iterated"): 7 * 8 // 2}


def test_many_undeferred_tasks_among_deferred_ones(compilers):
    result = launch("--no-report", compilers["gcc"].build("tasks.c"), "mixed", 30000, env=PASSIVE)
    trace = OmpTrace("tasks.c", result)
    assert (trace.count("mixed"), trace.edges()) == (30000, {("mixed", "mixed"): 2 * 30000 - 8})


def test_the_workers_of_libgomp_get_the_stack_that_the_limit_allows(compilers):
    size, most = 256 << 20, resource.getrlimit(resource.RLIMIT_STACK)[1]
    if 0 <= most < size:
        pytest.skip("the stack cannot be made large enough")
    result = launch(compilers["gcc"].build("regions.c"), "deep", 100 << 20, env=PASSIVE,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (size, most)))
    assert result.stdout == "3\n"


def test_a_signal_handler_forks_whatever_it_has_interrupted(compiler):
    result = launch("--no-report", compiler.build("regions.c"), "checkpoints", 100)
    assert result.stdout == "1\n" and OmpTrace("regions.c", result).count("omp serial") == 1


def test_a_handler_exits_on_a_small_stack(compiler):
    program = compiler.build("regions.c")
    if run(program, "small_stack", 16384, status=None).returncode:
        pytest.skip("a signal alone takes more stack on this processor")
    result = launch("--no-report", program, "small_stack", 16384)
    assert OmpTrace("regions.c", result).count("paired") == 2


def test_a_program_that_traps_floating_point_exceptions(compiler):
    result = launch("--no-report", compiler.build("regions.c"), "traps", 0)
    assert OmpTrace("regions.c", result).count("paired") == 2


@needs_mpirun
@pytest.mark.parametrize("delay", [0, 3])
def test_a_rank_that_is_not_traced_causes_no_complaint(delay):
    """With the delay, it has given up waiting for the traced rank before that starts."""
    build()
    late = f'[ $OMPI_COMM_WORLD_RANK = 1 ] || sleep {delay}; exec "$@"'
    said = mpirun("-n", 2, "sh", "-c", late, "sh", *LAUNCH, "--traced-ranks", 0, "./app").stderr
    assert "OpenMP was not traced" not in said and "no events" not in said and SUMMARY in said


def test_a_library_that_python_loads():
    build("", "-shared", "-fPIC")
    launch("-o", "x", sys.executable, "-c", "import ctypes; ctypes.CDLL('./app').main(0, 0)")
    assert nb_members("x-0.prof") == 2


@pytest.mark.parametrize("links", [["libomp.so"], ["libomp.so", "libgomp.so.1"]])
def test_the_libraries_of_a_conda_environment(links):
    """It has libomp.so, and may have a libgomp.so.1 that is a link to that."""
    build()
    os.mkdir("lib")
    shutil.copy(run("clang", f"-print-file-name={LIBOMP}").stdout.strip(), "lib/libomp.so")
    for name in links[1:]:
        os.symlink("libomp.so", f"lib/{name}")
    said = launch("./app", env={"LD_LIBRARY_PATH": Path("lib").resolve()}).stderr
    assert "not traced" not in said and "libomp" not in said and nb_members() == 2
    assert files() == ["app", "app-0.prof", "app.c", "lib"]


def test_tasks_in_the_destructor_of_a_library(compiler):
    Path("late.c").write_text("""
        void work(void) {
        #pragma omp parallel num_threads(2)
        #pragma omp single
            for (volatile int i = 0; i < 10; i++) {
        #pragma omp task
                __asm__ volatile("");
            }
        }
        __attribute__((destructor)) static void late(void) { work(); }""")
    Path("app.c").write_text("void work(void); int main(void) { work(); }")
    run(compiler.name, "-g", "-fopenmp", "-shared", "-fPIC", "late.c", "-o", "liblate.so")
    run("cc", "app.c", "-o", "app", "-L.", "-llate", "-Wl,-rpath,$ORIGIN")
    launch("./app")
    assert sum(count for name, count in span_counts("app-0.prof").items() if ":6)" in name) == 20


def test_a_recursion_of_tasks_that_needs_most_of_the_stack():
    Path("app.c").write_text("""
        static char *top;
        static void descend(void) {
            if (top - (char *)__builtin_frame_address(0) > 1500000) return;
        #pragma omp task
            descend();
        #pragma omp taskwait
        }
        int main(void) {
            top = __builtin_frame_address(0);
        #pragma omp parallel num_threads(1)
            descend();
        }""")
    run("gcc", "-g", "-fopenmp", "app.c", "-o", "app")
    result = launch("sh", "-c", "ulimit -s 2048; exec ./app")
    assert "might have overflowed the stack" in " ".join(result.stderr.split())
