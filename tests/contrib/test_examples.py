"""The example hosts, from their run to the tables that other people's programs read."""

import csv
import re
from pathlib import Path

import h5py
import pandas
import pytest
from harness import run
from pins_tools import Trace, files, mca, messages, needs_papi, needs_prof2h5


def cholesky(tiles, threads=3, size=48, **params):
    flags = ["--tiles", tiles, "--tile-size", size, "--threads", threads]
    result = run("cholesky", *flags, *mca(**params))
    assert result.stdout.endswith(": correct\n")
    return result


def cholesky_graph(tiles):
    """The tasks (class, m, n, k) and the dependencies of the textbook algorithm."""

    def task(m, n, k):
        names = ("POTRF", "TRSM") if n == k else ("SYRK", "GEMM")
        return (names[m != n], m, n, k)

    steps = [(m, n, k) for m in range(tiles) for n in range(m + 1) for k in range(n + 1)]
    edges = []
    for m, n, k in steps:
        inputs = {(m, k, k), (n, k, k)} - {(m, n, k)} | ({(m, n, k - 1)} if k else set())
        edges += [(task(*source), task(m, n, k)) for source in inputs]
    return sorted(task(*step) for step in steps), sorted(edges)


def recorded_graph(trace):
    tasks = {}
    for name in set(trace.events.name) & {"POTRF", "TRSM", "SYRK", "GEMM"}:
        for row in trace.table(f"infos/{name}").itertuples():
            tasks[row.event] = (name, row.m, row.n, row.k)
    links = trace.table("links")
    edges = [(tasks[source], tasks[target]) for source, target in zip(links["from"], links["to"])]
    return sorted(tasks.values()), sorted(edges)


def test_cholesky_is_correct_and_silent_without_profiling():
    assert cholesky(5).stderr == "" and files() == []
    assert "--tiles" in run("cholesky", "--tiles", "0", status=2).stderr


@needs_prof2h5
@pytest.mark.parametrize("tiles, threads", [(1, 2), (2, 1), (9, 4)])
def test_cholesky_has_exactly_its_tasks_and_dependencies(tiles, threads):
    cholesky(tiles, threads, pins="task_profiler")
    trace = Trace()
    assert recorded_graph(trace) == cholesky_graph(tiles)
    links, events = trace.table("links"), trace.events
    assert (events.end[links["from"]].values <= events.begin[links["to"]].values).all()
    assert len(trace.named("PARSEC RUNTIME::RELEASE_DEPS")) * 2 == len(events)
    assert trace.table("errors").empty


@needs_prof2h5
@needs_papi
def test_h5dump_h5py_and_pandas_read_the_counters_of_every_task():
    cholesky(6, pins="papi,task_profiler")
    trace = Trace()
    tasks, edges = cholesky_graph(6)
    assert recorded_graph(trace) == (tasks, edges)

    counters = pandas.read_hdf("trace.h5", "task_counters").sort_values("event")
    task_rows = trace.events.index[~trace.events.name.str.contains("RUNTIME")]
    assert list(counters.event) == list(task_rows) and (counters.iloc[:, 1] > 0).all()
    assert (counters >= 0).all(axis=None)
    expected = [tuple(row) for row in counters.values]

    with h5py.File("trace.h5") as file:
        assert sorted(file["task_counters"][:].tolist()) == expected
        assert (len(file["events"]), len(file["links"])) == (2 * len(tasks), len(edges))

    dump = run("h5dump", "-y", "-d", "/task_counters", "trace.h5").stdout
    rows = re.findall(r"\{\s*(\d+),\s*(\d+),\s*(\d+)\s*\}", dump)
    assert sorted(tuple(map(int, row)) for row in rows) == expected


def test_the_other_modules_agree_on_cholesky():
    tasks, edges = cholesky_graph(8)
    result = cholesky(8, pins="iterators_checker,print_steals,alperf", pins_print_steals_file="s")
    assert messages(result, "iterators_checker: rank 0: ") == [
        f"{len(tasks)} tasks, {len(edges)} dependencies: "
        "0 broken, 0 ran twice, 0 never ran, 0 never ended"
    ]
    rows = list(csv.reader(Path("s-0.csv").read_text().splitlines()))[1:]
    assert len(rows) == 3 and sum(int(n) for row in rows for n in row[1:]) == len(tasks)


@needs_prof2h5
def test_the_dot_graph_gives_the_same_links():
    cholesky(5, pins="task_profiler", pins_task_profiler_graph="none", profile_dot="graph")
    assert recorded_graph(Trace("--dot", "graph-0.dot")) == cholesky_graph(5)


@needs_prof2h5
def test_the_recorder_works_alone():
    run("minimal", *mca(profile_filename="minimal"))
    trace = Trace()
    steps = trace.table("infos/collatz").set_index("event").steps
    assert list(trace.events.id) == list(range(1, 101)) and steps[26] == 111


@needs_prof2h5
@pytest.mark.parametrize("threads", [1, 3])
def test_each_fiber_gets_its_own_time_on_whichever_thread(threads):
    fibers, turns = 4, 20
    run("fibers", threads, fibers, turns, *mca(pins="task_profiler"))
    trace = Trace()
    thread_of = trace.table("streams").set_index("stream_id").description.str[-1].astype(int)
    marks = trace.table("marks")
    assert len(marks) == fibers * turns and (marks.stream_id.map(thread_of) == marks.id).all()
    for fiber in range(fibers):
        spans = trace.named("fiber").groupby("id").get_group(fiber)
        assert list(spans.stream_id.map(thread_of)) == [(fiber + i) % threads for i in range(turns)]
        assert (spans.end_stream_id == spans.stream_id).all()
        assert (spans.end - spans.begin >= 0.99e5 * (fiber + 1)).all()
        [region] = trace.named("solve").groupby("id").get_group(fiber).itertuples()
        first, last = spans.iloc[0], spans.iloc[-1]
        assert first.begin <= region.begin <= first.end and last.begin <= region.end <= last.end
    for _, spans in trace.named("fiber").groupby("stream_id"):
        assert (spans.end.values[:-1] <= spans.begin.values[1:]).all()
    assert trace.table("errors").empty
