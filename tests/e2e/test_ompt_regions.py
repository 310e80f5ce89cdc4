"""OpenMP regions, loops and locks on libomp, and how the backend starts and ends."""

import json
import signal
import sys

import pytest
from harness import run
from ompt_tools import BACKEND, MS, RESUMED, SPAWN, OmpTrace, compiler, compilers, needs_ompt
from pins_tools import Trace, files, needs_prof2h5

__all__ = ["compiler", "compilers"]
pytestmark = [needs_ompt, needs_prof2h5]


def implicit_tasks(trace):
    return trace.tasks[trace.tasks.name.str.startswith("parallel ")]


def test_an_uneven_loop_is_work_and_its_barrier_is_not(compiler):
    trace = compiler.trace("regions.c", "uneven", 200)
    units = sorted(round(length / (200 * MS)) for length in trace.tasks.length)
    assert units == [1, 1, 3]
    assert round(trace.time("omp serial") / (200 * MS)) == 2
    loops = trace.events[trace.events.role == "region"]
    assert len(loops) == 2 and loops.name.str.startswith("loop uneven (regions.c:").all()
    assert list(trace.table(f"infos/{loops.name.iloc[0]}").iterations) == [2, 2]
    report = json.loads(run("parsec-prof", "report", "--json", "trace-0.prof").stdout)
    figures = report["work_ns"], report["workers"]["idle_ns"], report["critical_path_ns"]
    assert [round(figure / (200 * MS)) for figure in figures] == [6, 4, 5]


def test_nested_regions(compiler):
    trace = compiler.trace("regions.c", "nested", 3)
    assert len(implicit_tasks(trace)) == 2 + 6 + 6 and trace.count("leaf") == 6
    assert sum(trace.edges(SPAWN).values()) == 2 + 6 + 6 + 6
    assert (trace.links[["from", "to"]] >= 0).all(axis=None)


def test_an_implicit_task_goes_on_after_barriers(compiler):
    trace = compiler.trace("regions.c", "barriers", 50)
    assert len(implicit_tasks(trace)) == len(trace.named("omp join")) == 3
    assert len(trace.named("omp barrier")) == 3 * 50 * 2
    assert (trace.events.role == "region").sum() == 3 * 50
    resumed = trace.events[(trace.events.state & RESUMED != 0) & (trace.events.role == "task")]
    assert len(resumed) == 3 * 50 * 2 + 1


def test_dependences_between_iterations_are_not_links(compiler):
    trace = compiler.trace("regions.c", "doacross", 100)
    assert trace.result.stdout == "100\n" and not trace.edges()


def test_only_a_lock_that_is_taken_makes_a_wait(compiler):
    trace = compiler.trace("regions.c", "locks", 200)
    assert [round(n / (200 * MS)) for n in trace.named("omp lock").length] == [2]
    assert [round(n / (200 * MS)) for n in trace.named("omp critical").length] == [1]


def test_threads_of_the_program_each_have_a_serial_task(compiler):
    trace = compiler.trace("regions.c", "roots", 5)
    assert (trace.count("omp serial"), trace.count("paired")) == (6, 12)
    assert trace.tasks.id.is_unique


def test_a_forked_child_leaves_the_trace_alone(compilers):
    assert compilers["clang"].trace("regions.c", "forks", 0).count("paired") == 4
    assert files() == ["trace-0.prof", "trace.h5"]


def test_exit_inside_a_task_ends_every_span(compiler):
    trace = compiler.trace("regions.c", "ends", 7, status=7)
    assert trace.count("fatal") == 1 and len(implicit_tasks(trace)) == 3


def test_a_kill_shows_what_was_running(compiler):
    program = compiler.build("regions.c")
    run(program, "ends", 0, env=compiler.environment(), status=-signal.SIGKILL)
    trace = Trace(status=3)
    errors = trace.table("errors")
    names = errors.type[errors.is_open_span == 1].map(trace.types.name)
    assert sorted(name.split(" (")[0] for name in names) == ["ends", "omp join", "parallel ends"]


def test_omp_control_tool_pauses(compilers):
    trace = compilers["clang"].trace("regions.c", "paused", 5)
    assert trace.result.stdout == "14\n" and trace.count("paired") == 4


def test_omp_tool_libraries(compilers):
    settings = compilers["clang"].environment()
    settings["OMP_TOOL_LIBRARIES"] = settings.pop("LD_PRELOAD")
    result = run(compilers["clang"].build("regions.c"), "roots", 1, env=settings)
    assert OmpTrace("regions.c", result).count("paired") == 4


@pytest.mark.parametrize("tool", ["enabled", "disabled"])
def test_a_library_that_is_loaded_later(compilers, tool):
    clang = compilers["clang"]
    library = clang.build("tasks.c", ("-g", "-O2", "-shared", "-fPIC"))
    script = f"""import ctypes
ctypes.CDLL('{library}').main(3, (ctypes.c_char_p * 3)(b'', b'exclusive', b'2'))"""
    result = run(sys.executable, "-c", script, env={**clang.environment(), "OMP_TOOL": tool})
    assert result.stdout == "4\n"
    if tool == "enabled":
        assert OmpTrace("tasks.c", result).edges()["before", "exclusive"] == 2


@pytest.mark.parametrize("uses_openmp", [False, True])
def test_nothing_is_written_without_openmp_or_without_a_name(compilers, uses_openmp):
    settings = compilers["clang"].environment()
    if uses_openmp:
        del settings["PARSEC_MCA_profile_filename"]
        result = run(compilers["clang"].build("regions.c"), "roots", 1, env=settings)
    else:
        result = run("cat", "/proc/self/maps", env=settings)
        assert BACKEND.name in result.stdout and "libomp." not in result.stdout
    assert (result.stderr, files()) == ("", [])
