"""OpenMP regions, loops and locks on both runtimes, and how the backend starts and ends."""

import json
import signal
import sys

import pytest
from harness import run
from ompt_tools import BACKEND, MS, RESUMED, SPAWN, OmpTrace, compiler, compilers, needs_ompt
from pins_tools import Trace, files, messages, needs_prof2h5

__all__ = ["compiler", "compilers"]
pytestmark = [needs_ompt, needs_prof2h5]


def implicit_tasks(trace):
    return trace.tasks[trace.tasks.name.str.startswith("parallel ")]


def test_an_uneven_loop_is_work_and_its_barrier_is_not(compiler):
    """A busy machine only makes things longer, so times have no upper bounds but each other."""
    trace, unit = compiler.trace("regions.c", "uneven", 50), 49 * MS
    short, long = sorted(implicit_tasks(trace).length)
    assert short >= unit and long >= 3 * unit and trace.time("omp serial") >= 2 * unit
    spans = trace.events[trace.events.name.str.startswith("parallel ")]
    waits = trace.events[trace.events.role == "wait"]
    first, last = implicit_tasks(trace).sort_values("end").itertuples()
    assert waits.end[waits.stream_id == first.stream_id].max() >= last.end
    loops = trace.events[trace.events.role == "region"]
    assert len(loops) == 2 and loops.name.str.startswith("loop uneven (regions.c:").all()
    assert list(trace.table(f"infos/{loops.name.iloc[0]}").iterations) == [2, 2]
    report = json.loads(run("parsec-prof", "report", "--json", "trace-0.prof").stdout)
    serial = trace.named("omp serial")
    outside = report["elapsed_ns"] - (serial.end.max() - serial.begin.min())  # before OpenMP starts
    assert 6 * unit <= report["work_ns"] <= spans.length.sum() + serial.length.sum() + outside
    assert report["workers"]["idle_ns"] >= unit
    assert 5 * unit <= report["critical_path_ns"] <= report["work_ns"] - unit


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


def test_sections_and_loops_have_their_counts(compiler):
    trace = compiler.trace("regions.c", "shares", 10)
    assert trace.result.stdout == "32\n" and len(trace.named("omp ordered")) == 10
    shares = trace.events[(trace.events.role == "region") & (trace.events.state & RESUMED == 0)]
    assert list(shares.name.value_counts()) == [3, 3, 3]
    sections, ordered, guided = shares.sort_values("begin").name.unique()
    assert sections.startswith("sections shares (") and ordered.startswith("loop shares (")
    assert trace.table(f"infos/{ordered}").iterations.max() == 10
    assert trace.table(f"infos/{guided}").iterations.max() == 20


def test_each_team_of_a_league_is_a_task(compiler):
    trace = compiler.trace("regions.c", "leagues", 5)
    assert trace.tasks.name.str.startswith("teams leagues (").sum() == 2 * 5
    assert (trace.count("omp serial"), trace.count("paired")) == (1, 2 * 5)
    assert not messages(trace.result)


def test_dependences_between_iterations_are_not_links(compiler):
    trace = compiler.trace("regions.c", "doacross", 100)
    assert trace.result.stdout == "100\n" and not trace.edges()


def test_only_a_lock_that_is_taken_makes_a_wait(compiler):
    trace = compiler.trace("regions.c", "locks", 500)
    lock, section = trace.named("omp lock"), trace.named("omp critical")
    assert len(lock) == len(section) == 1
    before = trace.events[(trace.events.stream_id == lock.stream_id.iloc[0])
                          & (trace.events.end <= lock.begin.iloc[0])]
    assert before.length[before.role == "task"].sum() >= 499 * MS


def test_threads_of_the_program_each_have_a_serial_task(compiler):
    trace = compiler.trace("regions.c", "roots", 5)
    assert (trace.count("omp serial"), trace.count("paired")) == (6, 12)
    assert trace.tasks.id.is_unique


def test_a_forked_child_leaves_the_trace_alone(compilers):
    assert compilers["clang"].trace("regions.c", "forks", 0, is_whole=False).count("paired") == 4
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
    names = [name.split(" (")[0] for name in names]
    assert "ends" in names and "parallel ends" in names  # the third thread may be anywhere
    assert len(names) <= 3 and set(names) <= {"ends", "omp join", "parallel ends"}


def test_omp_control_tool_pauses(compilers):
    trace = compilers["clang"].trace("regions.c", "paused", 5)
    assert trace.result.stdout == "14\n" and trace.count("paired") == 4


def test_omp_tool_libraries(compilers):
    settings = compilers["clang"].environment()
    settings["OMP_TOOL_LIBRARIES"] = settings.pop("LD_PRELOAD")
    result = run(compilers["clang"].build("regions.c"), "roots", 1, env=settings)
    assert OmpTrace("regions.c", result).count("paired") == 4


@pytest.mark.parametrize("tool", ["enabled", "disabled"])
def test_a_library_that_is_loaded_later(compiler, tool):
    library = compiler.build("tasks.c", ("-g", "-O2", "-shared", "-fPIC"))
    script = f"""import ctypes
ctypes.CDLL('{library}').main(3, (ctypes.c_char_p * 3)(b'', b'exclusive', b'2'))"""
    result = run(sys.executable, "-c", script, env={**compiler.environment(), "OMP_TOOL": tool})
    assert result.stdout == "4\n"
    if tool == "enabled":
        assert OmpTrace("tasks.c", result).edges()["before", "exclusive"] == 2


@pytest.mark.parametrize("uses_openmp", [False, True])
def test_nothing_is_written_without_openmp_or_without_a_name(compiler, uses_openmp):
    settings = compiler.environment()
    if uses_openmp:
        del settings["PARSEC_MCA_profile_filename"]
        result = run(compiler.build("regions.c"), "roots", 1, env=settings)
    else:
        result = run("cat", "/proc/self/maps", env=settings)
        assert BACKEND.name in result.stdout and "libomp." not in result.stdout
    assert (result.stderr, files()) == ("", [])


@pytest.mark.parametrize("dwarf", ["-gdwarf-4", "-gdwarf-5"])
def test_a_region_is_not_named_for_what_was_inlined_before_it(compiler, dwarf):
    result = run(compiler.build("after_inlined.c", (dwarf, "-O2")), 1, env=compiler.environment())
    names = implicit_tasks(OmpTrace("after_inlined.c", result)).name
    assert set(names) == {"parallel main (after_inlined.c:8)"}


def test_a_tool_that_is_displaced_is_named(compilers):
    settings = {**compilers["clang"].environment(), "OMP_TOOL_LIBRARIES": "libother.so"}
    result = run(compilers["clang"].build("regions.c"), "roots", 1, env=settings)
    assert "(libother.so) does not run" in result.stderr


def test_libgomp_is_recorded_after_a_hard_pause(compilers):
    assert compilers["gcc"].trace("regions.c", "hard_pause", 0).count("paired") == 4


def test_what_libomp_hides_after_a_hard_pause_is_told(compilers):
    trace = compilers["clang"].trace("regions.c", "hard_pause", 0, is_whole=False)
    assert trace.result.stdout == "4\n" and trace.count("paired") == 2
    report = run("parsec-prof", "report", "trace-0.prof", status=None).stdout
    assert "hard pause" in report and "Nothing was lost" not in report
