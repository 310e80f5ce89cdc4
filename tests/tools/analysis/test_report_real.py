"""The report on real programs, and on traces that PaRSEC recorded."""

import csv
import json
import re
from collections import defaultdict
from pathlib import Path

import pytest
from harness import SHARED, needs_shared, run
from pbt import Trace
from report_tools import US, real_path, report, text, types

TRACES = SHARED / "traces"


def test_the_example_cholesky():
    run("cholesky", "-n", 6, "-b", 32, "-t", 2, "--mca", "profile_filename", "run")
    result = report("run-0.prof")
    counts = {row["name"]: row["count"] for row in result["types"] if row["role"] == "task"}
    assert counts == {"POTRF": 6, "TRSM": 15, "SYRK": 15, "GEMM": 20}
    assert result["critical_path"]["complete"] and result["workers"]["count"] == 2
    assert 0 < result["critical_path_ns"] <= result["elapsed_ns"]


def test_a_pins_worker_counts_without_a_task():
    """Worker 0 has events for the pool in any case, and often loses the one task to a thief."""
    run("cholesky", "-n", 1, "-b", 8, "-t", 3, "--mca", "profile_filename", "run")
    assert report("run-0.prof")["workers"]["count"] == 3
    info = run("dbpreader", "info", "-a", "run-0.prof").stdout
    assert sorted(re.findall(r"^ +worker\W+(\d)$", info, re.M)) == ["0", "1", "2"]


def test_parsec_ranks_are_aligned_and_receives_date_the_inputs():
    """Rank 1's clock is 5 ms behind. Each message takes 100 us, and is taken up 20 us later."""
    for rank, skew in enumerate((5000 * US, 0)):
        trace = Trace(rank)
        task = trace.type("app::task", "tcid{int32_t}", 4)
        send, receive = trace.message_types()
        worker, messenger = trace.stream(), trace.stream("MPI thread")
        for id in range(3):
            begin = skew + 1000 * US + 170 * US * id
            if id % 2 == rank:
                worker.span(task, begin, begin + 50 * US, id, 1, at_end=bytes(4))
            if id < 2:
                payload = trace.message(id % 2, 1 - id % 2, tid=id)
                kind = send if id % 2 == rank else receive
                messenger.span(kind, begin + 50 * US, begin + 150 * US, id, at_begin=payload)
        trace.write(f"app-{rank}.prof")
    for rank, edge in enumerate(("t1 -> t2", "t0 -> t1")):
        node = 't{0} [tooltip="tpid=1:tcid=0:tcname=task:tid={0}"];'
        nodes = map(node.format, range(rank, 3, 2))
        Path(f"app-{rank}.dot").write_text("\n".join(["digraph G {", *nodes, edge, "}"]))
    result = report("--dot", ".", "app-0.prof", "app-1.prof")
    assert (result["elapsed_ns"], result["bound"]) == (390 * US, "communication")
    assert real_path(result) == (150 * US, 0, 40 * US, 200 * US)
    assert report("--no-align", "app-0.prof", "app-1.prof")["elapsed_ns"] > 5000 * US


@needs_shared
@pytest.mark.parametrize(
    "name", ["standalone", "async", "counters", "pingpong", "stencil", "release3"]
)
def test_totals_of_parsec_traces(name):
    with open(TRACES / name / "types.csv") as file:
        expected = {r["type"]: (int(r["spans"]), int(r["total_ns"])) for r in csv.DictReader(file)}
    result = report(TRACES / name)
    assert {r["name"]: (r["count"], r["total_ns"]) for r in result["types"]} == expected
    assert all(rank["messaging_ns"] <= result["elapsed_ns"] for rank in result["ranks"])
    output = text(TRACES / name)
    assert len(output.splitlines()) <= 65 and not re.search(r"nan|inf\b|\d{4}%", output)


def stencil_graph(offsets):
    """The tasks by their DOT names, as (rank, begin, end, id), and each one's inputs."""
    with open(TRACES / "stencil/spans.csv") as file:
        spans = list(csv.DictReader(file))
    for span in spans:
        rank = int(span["node_id"])
        span["at"] = (rank, int(span["begin"]) + offsets[rank], int(span["end"]) + offsets[rank])
    by_id = {int(s["id"]): (*s["at"], int(s["id"])) for s in spans if s["type"].endswith("::task")}
    dot = "".join(path.read_text() for path in (TRACES / "stencil").glob("*.dot"))
    nodes = re.findall(r"^(task\w+) \[.*tid=(\d+)", dot, re.M)
    tasks = {name: by_id[int(id)] for name, id in nodes}
    inputs = defaultdict(list)
    for source, target in re.findall(r"^(\w+) -> (\w+)", dot, re.M):
        inputs[tasks[target]].append(tasks[source])
    return spans, list(tasks.values()), inputs


@needs_shared
def test_stencil_against_its_spans():
    result = report("--dot", TRACES / "stencil", TRACES / "stencil")
    spans, tasks, inputs = stencil_graph([rank["clock_offset_ns"] for rank in result["ranks"]])
    receives = [s for s in spans if s["type"] == "MPI_DATA_PLD_RCV"]

    def chain(task):
        return task[2] - task[1] + max(map(chain, inputs[task]), default=0)

    def arrival(source, task):
        if source[0] == task[0]:
            return source[2]
        ends = [s["at"][2] for s in receives if json.loads(s["at_begin"])["tid"] == source[3]]
        return max(end for end in ends if end <= task[1])

    path, in_flight = [max(tasks, key=lambda task: task[2])], 0
    while inputs[path[-1]]:
        source = max(inputs[path[-1]], key=lambda source: arrival(source, path[-1]))
        in_flight += arrival(source, path[-1]) - source[2]
        path.append(source)

    assert result["elapsed_ns"] == max(t[2] for t in tasks) - min(t[1] for t in tasks)
    assert result["startup_ns"] > 50 * result["elapsed_ns"]
    assert result["work_ns"] == types(result)["stencil_1D::task"]["total_ns"]
    assert result["critical_path_ns"] == max(map(chain, tasks))
    in_tasks, runtime, _, message = real_path(result)
    assert in_tasks == sum(task[2] - task[1] for task in path)
    assert message < in_flight < message + runtime
    assert [(m["count"], m["bytes"]) for m in result["messages"]] == [(15, 24000)] * 2
    assert result["bound"] == "communication" and result["critical_path"]["complete"]


def test_diff_gives_each_run_its_own_graph():
    for name, edges in (("a", "t0 -> t1 t1 -> t2"), ("b", "t0 -> t1")):
        Path(name).mkdir()
        trace = Trace()
        task, worker = trace.type("app::task", "tcid{int32_t}", 4), trace.stream()
        for id in range(3):
            worker.span(task, 100 * id, 100 * id + 90, id, 1, at_end=bytes(4))
        trace.write(f"{name}/app-0.prof")
        nodes = map('t{0} [tooltip="tpid=1:tcid=0:tcname=task:tid={0}"];'.format, range(3))
        Path(f"{name}/app-0.dot").write_text("\n".join(["digraph G {", *nodes, edges, "}"]))
    both = ("--dot", "a", "--dot", "b")
    result = json.loads(run("parsec-prof", "diff", "--json", *both, "a", "b").stdout)
    assert [result[side]["critical_path_ns"] for side in "ab"] == [270, 180]
    assert "twice" in run("parsec-prof", "diff", "--dot", "a", "a", "b", status=2).stderr
