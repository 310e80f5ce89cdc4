"""What is particular to a runtime, a language, or the way in which the backend is loaded."""

import shutil
import sys
from pathlib import Path

import pytest
from harness import run
from ompt_tools import BACKEND, LIBOMP, SOURCES, SPAWN, OmpTrace, compiler, compilers, needs_ompt
from pins_tools import messages, needs_prof2h5

__all__ = ["compiler", "compilers"]
pytestmark = [needs_ompt, needs_prof2h5]

LIBRARY = ("-g", "-O2", "-shared", "-fPIC")


def functions(rows):
    """How many of the spans each function has, by the kind of construct."""
    return rows.name.str.replace(r" \(.*", "", regex=True).value_counts().to_dict()


@pytest.mark.skipif(not shutil.which("gfortran"), reason="there is no gfortran")
def test_fortran(compilers):
    run("gfortran", "-fopenmp", "-g", "-O2", SOURCES / "constructs.f90", "-o", "app")
    trace = OmpTrace("constructs.f90", run("./app", env=compilers["gcc"].environment()))
    assert trace.result.stdout == "158\n"
    assert functions(trace.tasks) == {
        "omp serial": 1, "parallel share": 6, "parallel spawn": 3, "spawn": 14,
        "parallel contend": 2}
    assert functions(trace.events[trace.events.role == "region"]) == {
        "loop share": 3, "sections share": 3, "single spawn": 3}
    assert trace.edges() == {("link", "link"): 9} and trace.count("part") == 4
    assert len(trace.named("omp lock")) == 1


def test_tasks_get_their_data_whole_and_in_place(compiler):
    trace = compiler.trace("copies.cpp")
    assert trace.result.stdout == "10030 0\n"
    assert [trace.count(label) for label in ("constructed", "large", "looped")] == [10, 10, 5]


def test_regions_as_old_releases_of_gcc_make_them(compilers):
    trace = compilers["gcc"].trace("old_entries.c")
    assert trace.result.stdout == "103\n"
    assert functions(trace.tasks) == {"omp serial": 1, "parallel member": 3, "parallel iterate": 2}
    assert (trace.events.role == "region").sum() == 2 and sum(trace.edges(SPAWN).values()) == 5


def test_an_unknown_entry_point_passes_through_and_is_told(compilers):
    trace = compilers["gcc"].trace("offload.c", is_whole=False)
    assert trace.result.stdout == "42\n" and trace.count("known") == 1
    assert ["GOMP_target_ext" in text for text in messages(trace.result)] == [True]
    report = run("parsec-prof", "report", "trace-0.prof", status=None).stdout
    assert "GOMP_target_ext" in report and "Nothing was lost" not in report


def run_libraries(compiler, *libraries):
    """Python runs the same case of tasks.c in each, with each library in a scope of its own."""
    script = """import ctypes, sys
for library in [ctypes.CDLL(path) for path in sys.argv[1:]]:
    library.main(3, (ctypes.c_char_p * 3)(b'', b'chain', b'10'))"""
    settings = {**compiler.environment(), "LD_LIBRARY_PATH": "."}
    result = run(sys.executable, "-c", script, *libraries, env=settings)
    assert result.stdout == "10\n" * len(libraries)
    return OmpTrace("tasks.c", result)


@pytest.mark.parametrize("order", [("gcc", "clang"), ("clang", "gcc")])
def test_both_runtimes_in_one_process(compilers, order):
    libraries = [compilers[name].build("tasks.c", LIBRARY) for name in order]
    trace = run_libraries(compilers["gcc"], *libraries)
    assert trace.edges() == {("link", "link"): 2 * 9} and trace.count("omp serial") == 1


def test_a_library_that_brings_its_own_copy_of_libgomp(compilers):
    """As a wheel does. On the other copy, each thread would take `single` for its own."""
    gcc = compilers["gcc"]
    library = gcc.build("tasks.c", LIBRARY)
    runtime = Path(run("gcc", "-print-file-name=libgomp.so.1").stdout.strip())
    for name, original in ("libgomp-1a2b", runtime), ("bundled.so", library):
        Path(name).write_bytes(original.read_bytes().replace(b"libgomp.so.1\0", b"libgomp-1a2b\0"))
    trace = run_libraries(gcc, library, "./bundled.so")
    assert trace.edges() == {("link", "link"): 2 * 9}
    names = trace.table("information").query("key == 'openmp_runtime'").value
    assert sorted(Path(name).name for name in names) == ["libgomp-1a2b", "libgomp.so.1"]


@pytest.mark.parametrize("then", ["", "import _ctypes; _ctypes.dlclose(library._handle)"])
def test_a_library_that_passes_the_backend_by_is_named(compilers, then):
    gcc = compilers["gcc"]
    library = gcc.build("tasks.c", LIBRARY)
    shutil.copy(library, "deep.so")
    script = f"""import ctypes, os
for library in ctypes.CDLL('{library}'), ctypes.CDLL('./deep.so', os.RTLD_DEEPBIND):
    library.main(3, (ctypes.c_char_p * 3)(b'', b'chain', b'10'))
{then}"""
    trace = OmpTrace("tasks.c", run(sys.executable, "-c", script, env=gcc.environment()), False)
    assert trace.count("link") == 10 and "./deep.so" in trace.information("missed")


def test_gcc_code_on_libomp_is_recorded_once(compilers):
    settings = {**compilers["gcc"].environment(), "LD_PRELOAD": f"{BACKEND}:{LIBOMP}"}
    result = run(compilers["gcc"].build("tasks.c"), "chain", 10, env=settings)
    trace = OmpTrace("tasks.c", result)
    assert trace.count("link") == 10 and trace.edges() == {("link", "link"): 9}
    assert trace.information("openmp_runtime").startswith("LLVM")


@pytest.mark.parametrize("variable", ["LD_PRELOAD", "OMP_TOOL_LIBRARIES"])
def test_long_mutexinoutset_lists_of_undeferred_tasks(compilers, variable):
    settings = compilers["clang"].environment()
    settings[variable] = settings.pop("LD_PRELOAD")
    result = run(compilers["clang"].build("tasks.c"), "exclusives", 2000, env=settings)
    assert result.stdout == "2000\n" and OmpTrace("tasks.c", result).count("many") == 2000


def test_inoutset_and_all_memory(compiler):
    if run(compiler.name, "-fopenmp", "-fsyntax-only", SOURCES / "newer_depend.c",
           status=None).returncode:
        pytest.skip("the compiler lacks the clauses of OpenMP 5.1")
    trace = compiler.trace("newer_depend.c")
    edges = {pair: count for pair, count in trace.edges().items() if "(" not in pair[1]}
    assert trace.result.stdout == "7\n" and edges == {
        ("writer", "member"): 3, ("member", "all"): 3, ("other", "all"): 1, ("all", "reader"): 1}
