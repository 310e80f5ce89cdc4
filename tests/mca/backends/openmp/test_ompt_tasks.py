"""Explicit OpenMP tasks on both runtimes: exact counts of tasks and links."""

import re
from collections import Counter
from pathlib import Path

import h5py
import native
import pytest
from harness import needs_cycles, run
from ompt_tools import (
    BACKEND, CHOLESKY, DEPENDENCY, MS, SPAWN, SUSPENDED, OmpTrace, compiler, compilers, needs_ompt,
)
from pins_tools import messages, needs_papi, needs_prof2h5

__all__ = ["compiler", "compilers"]
pytestmark = [needs_ompt, needs_prof2h5]


def cholesky_tasks(tiles):
    """The name, the tiles read and the tile written of each task, in the program's order."""
    for k in range(tiles):
        yield "potrf", [], (k, k)
        for i in range(k + 1, tiles):
            yield "trsm", [(k, k)], (i, k)
        for i in range(k + 1, tiles):
            yield "syrk", [(i, k)], (i, i)
            for j in range(k + 1, i):
                yield "gemm", [(i, k), (j, k)], (i, j)


@pytest.mark.parametrize("threads", [1, 4])
def test_cholesky_has_every_task_and_every_edge(compiler, threads):
    trace = compiler.trace(CHOLESKY, 12, 8, threads=threads)
    expected, writers, edges = list(cholesky_tasks(12)), {}, []
    for number, (_, read, written) in enumerate(expected):
        edges += [(writers[tile], number) for tile in (*read, written) if tile in writers]
        writers[written] = number

    tasks = trace.tasks[trace.tasks.name.str.match("potrf|trsm|syrk|gemm")].sort_values("id")
    assert [name.split()[0] for name in tasks.name] == [name for name, _, _ in expected]
    numbers = {row: number for number, row in enumerate(tasks.index)}
    links = trace.links[trace.links.kind == DEPENDENCY]
    assert sorted(zip(links["from"].map(numbers), links.to.map(numbers))) == sorted(edges)
    spawned = trace.links.to[trace.links.kind == SPAWN]
    assert sorted(spawned) == list(trace.tasks.index[trace.tasks.name != "omp serial"])
    assert trace.result.stderr == ""


@needs_cycles
@pytest.mark.parametrize("threads", [1, 4])
def test_a_task_takes_three_records_and_one_for_each_dependency(compiler, threads):
    trace = compiler.trace(CHOLESKY, 20, 8, threads=threads)
    blocks = native.blocks(Path("trace-0.prof").read_bytes())
    stored = sum(block.records for block in blocks if block.kind == native.EVENTS)
    assert 3 <= (stored - sum(trace.edges().values())) / len(trace.tasks) < 3.5


def test_the_children_of_different_tasks_are_not_linked(compiler):
    assert compiler.trace("tasks.c", "cousins", 50).edges() == {("link", "link"): 50 * 2}


def test_a_loop_is_suspended_while_a_task_runs_in_it(compiler):
    events = compiler.trace("tasks.c", "looped", 50).events
    loops = events[events.name.str.startswith("loop ")]
    tasks = events[events.label == "looped"]
    assert len(loops) == 51 and len(tasks) == 50
    assert (loops.end.values[:-1] <= tasks.begin.values).all()
    assert (tasks.end.values <= loops.begin.values[1:]).all()


def test_a_chain_keeps_the_edges_from_finished_tasks(compiler):
    assert compiler.trace("tasks.c", "chain", 1000).edges() == {("link", "link"): 999}


@pytest.mark.parametrize("threads", [1, 3])
def test_fibonacci(compiler, threads):
    trace = compiler.trace("tasks.c", "fibonacci", 16, threads=threads)
    calls_that_wait = 1597 - 1
    assert trace.result.stdout == "987\n"
    assert trace.count("left") == trace.count("right") == calls_that_wait
    waits = trace.named("omp taskwait")
    assert (waits.state & SUSPENDED == 0).sum() == calls_that_wait
    spawns = trace.edges(SPAWN)
    assert spawns["left", "left"] == spawns["left", "right"] == 986
    assert spawns["right", "left"] == spawns["right", "right"] == 609
    assert not trace.edges()


def test_a_task_that_ends_its_function_has_its_own_name(compiler):
    trace = compiler.trace("tasks.c", "tree", 6)
    assert trace.count("first") == trace.count("last") == 63


@pytest.mark.parametrize("threads", [1, 3])
def test_a_suspended_task_has_none_of_its_childs_time(compiler, threads):
    trace = compiler.trace("tasks.c", "suspended", 50, threads=threads)
    assert trace.time("sleeper") >= 49 * MS and trace.count("parent") == 1
    parent, child = (trace.events[trace.events.label == label] for label in ("parent", "sleeper"))
    assert len(parent) > 1 and parent.begin.max() >= child.end.max()
    if threads == 1:
        assert not ((parent.begin < child.end.max()) & (parent.end > child.begin.min())).any()


@pytest.mark.parametrize("threads", [1, 4])
def test_untied_tasks_keep_their_identity_and_their_childrens_edges(compiler, threads):
    trace = compiler.trace("tasks.c", "untied", 3000, threads=threads)
    assert trace.count("untied") == trace.count("early") == trace.count("late") == 3000
    assert trace.edges() == {("early", "late"): 3000}
    assert trace.edges(SPAWN)["untied", "late"] == 3000
    spans = trace.events[trace.events.label == "untied"]
    assert (spans.state & SUSPENDED == 0).sum() == 3000


def test_a_detached_task_ends_with_its_body(compiler):
    trace = compiler.trace("tasks.c", "detached", 0, threads=2)
    assert trace.edges() == {("detached", "released"): 1}
    tasks, marks = trace.tasks.set_index("label"), trace.table("marks")
    assert list(marks.id) == [tasks.id["detached"]]
    assert trace.events.end[trace.events.label == "detached"].max() <= marks.time[0]
    assert marks.time[0] <= tasks.begin["released"]


@pytest.mark.parametrize("count", [7, 200])
def test_taskloop(compiler, count):
    trace = compiler.trace("tasks.c", "taskloop", count)
    assert (trace.count("grouped"), trace.count("loose")) == (count, 3)


def test_every_task_of_a_taskloop_has_its_own_id_and_spawn(compiler):
    trace = compiler.trace("tasks.c", "taskloops", 23)
    assert trace.result.stdout == "92\n" and trace.tasks.id.is_unique
    assert [trace.count(label) for label in ("downwards", "wide", "reduced", "at_once")] == [5] * 4
    spawned = trace.links.to[trace.links.kind == SPAWN]
    assert sorted(spawned) == list(trace.tasks.index[trace.tasks.name != "omp serial"])


def test_taskgroup(compiler):
    trace = compiler.trace("tasks.c", "taskgroup", 50)
    assert trace.edges(SPAWN)["child", "grandchild"] == 1
    assert trace.named("omp taskgroup").end.max() >= trace.tasks.end.max()


def test_mutexinoutset(compiler):
    edges = compiler.trace("tasks.c", "mutexes", 5).edges()
    assert edges == {("writer", "mutex"): 5, ("mutex", "reader"): 10}


@pytest.mark.parametrize("left_to_the_runtime", [[], [2]])
def test_inoutset(compilers, left_to_the_runtime):
    links = compilers["clang"].trace("inoutset.c", *left_to_the_runtime).links
    links = links[links.kind == DEPENDENCY]
    first = links.from_id.min()
    edges = sorted(zip(links.from_id - first, links.to_id - first))
    assert edges == [(0, 1), (0, 2), (0, 3), (1, 4), (2, 4), (3, 4)]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("threads", [1, 3])
def test_undeferred_tasks_have_their_edges(compiler, level, threads):
    program = compiler.build("tasks.c", ("-g", level))
    trace = OmpTrace("tasks.c", run(program, "undeferred", 50, env=compiler.environment(threads)))
    assert trace.edges() == {("slow", "inline"): 1, ("inline", "after"): 1}
    assert trace.count("unrelated") == 1
    assert (trace.named("omp depend").state & SUSPENDED == 0).sum() == 2


@pytest.mark.parametrize(
    "case, edges",
    [
        ("chain", {("link", "link"): 4}),
        ("mutexes", {("writer", "mutex"): 5, ("mutex", "reader"): 10}),
        ("undeferred", {("slow", "inline"): 1, ("inline", "after"): 1}),
    ],
)
def test_edges_when_the_runtime_comes_before_the_backend(compilers, case, edges):
    compiler = compilers["clang"]
    settings = {**compiler.environment(), "LD_PRELOAD": "", "OMP_TOOL_LIBRARIES": BACKEND}
    result = run(compiler.build("tasks.c"), case, 5, env=settings)
    assert OmpTrace("tasks.c", result).edges() == edges


def test_an_undeferred_task_with_mutexinoutset_does_not_crash_libomp(compiler):
    edges = compiler.trace("tasks.c", "exclusive", 500).edges()
    assert edges == {("before", "exclusive"): 500, ("exclusive", "before"): 499}


def test_cancelled_tasks_have_links_and_no_spans(compiler):
    trace = compiler.trace("tasks.c", "cancelled", 10)
    assert trace.result.stdout == "0\n"
    assert (trace.count("canceller"), trace.count("discarded")) == (1, 0)
    assert trace.edges() == {("canceller", "discarded"): 10}


def test_memory_does_not_grow_with_the_addresses(compiler):
    settings = compiler.environment(1, pins_ompt_window=4096)  # a team of one: libomp keeps nothing
    preload = f"LD_PRELOAD={settings.pop('LD_PRELOAD')}"

    def peak_kib(count):
        command = ["-f", "%M", "env", preload, compiler.build("tasks.c"), "stream", count]
        return int(run("/usr/bin/time", *command, env=settings).stderr)

    assert peak_kib(1_000_000) - peak_kib(200_000) < 6000


def test_links_reach_back_over_many_addresses(compiler):
    count = 800_000
    result = run(compiler.build("tasks.c"), "distant", count, env=compiler.environment(1))
    run("prof2h5", "-o", "trace.h5", "trace-0.prof")
    with h5py.File("trace.h5") as file:
        links = file["links"].fields(["kind", "from_id", "to_id"])[:]
    links = links[links["kind"] == DEPENDENCY]
    assert len(links) == count and (links["to_id"] - links["from_id"] == count).all()
    assert result.stderr == ""


def test_forgetting_is_announced_after_a_taskwait_too(compiler):
    trace = compiler.trace("tasks.c", "distant", 3000, is_whole=False, pins_ompt_window=100)
    assert "pins_ompt_window" in trace.information("missed")


def test_forgetting_is_announced(compiler):
    trace = compiler.trace("tasks.c", "scattered", 1000, is_whole=False, pins_ompt_window=100)
    assert ["pins_ompt_window" in text for text in messages(trace.result)] == [True]
    assert "pins_ompt_window" in trace.information("missed")
    trace = compiler.trace("tasks.c", "scattered", 1000, pins_ompt_window="many")
    assert sum(trace.edges().values()) == 1000 and '"many" is ignored' in trace.result.stderr


def test_cpp_names(compiler):
    types = compiler.trace("names.cpp").types.set_index("label")
    for label in ("inside", "outside", "generic"):
        assert re.fullmatch(rf"{label}(<int>)? \(names.cpp:\d+\)", types.name[label])


@pytest.mark.parametrize("flags", [("-O2",), ("-O2", "-s")])
def test_names_without_debug_information_are_the_same_in_every_run(compiler, flags):
    program, runs = compiler.build("tasks.c", flags), []
    for _ in range(2):
        result = run(program, "fibonacci", 10, env=compiler.environment())
        counts = OmpTrace("tasks.c", result).tasks.name.value_counts()
        runs.append(sorted(counts.index[counts == 88]))
    assert runs[0] == runs[1] and len(runs[0]) == 2
    assert all(re.fullmatch(rf"(fib \()?{program.name}\+0x[0-9a-f]+\)?", name) for name in runs[0])


@needs_papi
def test_papi_counts_every_span_of_every_task(compiler):
    counter = "perf::TASK-CLOCK"
    trace = compiler.trace("tasks.c", "fibonacci", 10, pins="papi", pins_papi_event=counter)
    spans = trace.events[trace.events.role == "task"]
    assert len(spans) > 176 and (spans[counter] >= 0).all()


def test_the_other_modules_see_the_tasks(compiler):
    modules = "task_profiler,iterators_checker,print_steals"
    trace = compiler.trace("tasks.c", "chain", 100, pins=modules)
    summary = "104 tasks, 99 dependencies: 0 broken, 0 ran twice, 0 never ran, 0 never ended"
    assert messages(trace.result, "iterators_checker: rank 0: ") == [summary]


def spans_around(trace, label):
    """The spans with this label, and the ends of those before them on their stream."""
    spans = trace.events[trace.events.role.isin(["task", "wait"])].sort_values(["begin", "end"])
    spans = spans.assign(last_end=spans.groupby("stream_id").end.shift())
    return spans[spans.label == label]


def test_a_switch_reads_the_clock_once(compiler):
    """But for a record that starts a buffer, or follows a long silence."""
    spans = spans_around(compiler.trace("tasks.c", "tree", 6, threads=1), "first")
    assert (spans.begin == spans.last_end).mean() > 0.5


def test_a_task_that_is_left_out_adds_nothing_to_its_parent(compiler):
    name = compiler.trace("tasks.c", "suspended", 1).types.set_index("label").name["sleeper"]
    trace = compiler.trace("tasks.c", "suspended", 20, threads=1,
                           profile_exclude="*" + name[name.index(":"):])
    spans = trace.events[trace.events.role.isin(["task", "wait"])].sort_values("begin")
    assert not trace.count("sleeper") and (spans.begin - spans.end.shift()).max() >= 19 * MS


def test_a_team_names_its_waits_while_a_constructor_holds_the_loader(compiler):
    library = compiler.build("constructor.cpp", ("-shared", "-fPIC", "-Wl,--no-as-needed"))
    run(compiler.build("plugins.c"), library, "do_nothing", 0, env=compiler.environment(),
        timeout=20)
    assert "plugin::meet (" in run("dbpreader", "dump", "trace-0.prof").stdout


def test_a_library_at_the_addresses_of_an_unloaded_one_has_its_own_names(compiler):
    one, two = ([compiler.build("plugins.c", ("-g", "-shared", "-fPIC", f"-DPLUGIN={name}")), name]
                for name in ("one", "two"))
    trace = compiler.trace("plugins.c", *one, 10, *two, 20, *one, 30)
    assert len(set(trace.result.stdout.split())) < 3
    counts = Counter(label.split(" (")[0] for label in trace.tasks.label)
    assert (counts["one"], counts["two"]) == (40, 20)
    assert (counts["parallel one"], counts["parallel two"]) == (2 * 3, 3)
