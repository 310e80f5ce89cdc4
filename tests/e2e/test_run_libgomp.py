"""`parsec-prof run` moves GCC's OpenMP programs to libomp, wherever they are behind wrappers."""

import ctypes.util
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import BUILD, run
from launching import LAUNCH, SUMMARY, files, launch, mpirun, needs_mpirun, needs_preloading

pytestmark = [needs_preloading, pytest.mark.skipif(
    not ((BUILD / "lib/libparsec_prof_ompt.so").exists() and shutil.which("gcc")
         and ctypes.util.find_library("omp")), reason="it needs the ompt backend, GCC and libomp")]

MOVED = "in place of GCC's libgomp"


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


def test_behind_a_shell():
    build('printf("%s %s ", argv[0], argv[1]); fflush(stdout); system("cat /proc/$PPID/comm");')
    result = launch("sh", "-c", "./app 'a b'; true")
    assert result.stdout == "./app a b app\n"
    assert MOVED in result.stderr and SUMMARY in result.stderr and "app-0.prof" in files()


def test_children_keep_libgomp_even_before_the_program_uses_openmp():
    build('if (argc > 1) system("./app; echo $LD_PRELOAD");')
    result = launch("./app", "parent")
    assert "libomp" not in result.stdout and files() == ["app", "app-0.prof", "app.c"]


def test_libgomp_does_not_bind_the_program_to_one_core():
    build('printf("%d", omp_get_num_procs());')
    result = launch("./app", env={"OMP_PROC_BIND": "true", "OMP_PLACES": "threads"})
    assert int(result.stdout) == len(os.sched_getaffinity(0))


def test_a_program_that_needs_more_than_libomp_has_stays_on_libgomp():
    build("void GOMP_PLUGIN_debug(int, const char *, ...); if (argc > 9) GOMP_PLUGIN_debug(0, 0);")
    result = launch("./app")
    assert "needs GOMP_PLUGIN_debug" in result.stderr and MOVED not in result.stderr


def test_never():
    build()
    assert "Leave out --libomp=never" in launch("--libomp=never", "./app").stderr


def test_a_crash_suggests_never():
    build("if (argc > 1) abort();")
    assert "--libomp=never" in launch("./app", "abort", status=-6).stderr
    assert "--libomp=never" not in launch("./app").stderr


@needs_mpirun
@pytest.mark.parametrize("last", [0, 1])
def test_a_rank_that_is_not_traced_stays_on_libgomp_without_complaint(last):
    build('if (*getenv("OMPI_COMM_WORLD_RANK") == *argv[1]) system("sleep 0.5");')
    said = mpirun("-n", 2, *LAUNCH, "--traced-ranks", 0, "--", "./app", last).stderr
    assert re.search(rf"app ran with \S*libomp\S* preloaded {MOVED}", said)
    assert "was not traced" not in said and SUMMARY in said


def test_a_library_that_python_loads():
    build("", "-shared", "-fPIC")
    python = [sys.executable, "-c", "import ctypes; ctypes.CDLL('./app').main(0, 0)"]
    assert "use --libomp=always" in launch("-o", "x", *python).stderr
    assert SUMMARY in launch("-o", "x", "--libomp=always", *python).stderr
