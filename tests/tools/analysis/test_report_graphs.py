"""The report on generated task graphs, against a calculation that shares nothing with it."""

import random
from collections import Counter
from dataclasses import dataclass, field

import pytest
from harness import run
from report_tools import READY, RUNTIME, US, Name, Run, real_path, report, types


@dataclass(eq=False)
class Task:
    name: str
    inputs: list = field(default_factory=list)
    rank: int = 0


def chain():
    tasks = [Task("link")]
    for _ in range(30):
        tasks.append(Task("link", tasks[-1:]))
    return tasks


def fork_join():
    tasks = [Task("fork")]
    for _ in range(3):
        middle = [Task("part", tasks[-1:]) for _ in range(25)]
        tasks += middle + [Task("join", middle)]
    return tasks


def cholesky(ranks=1, tiles=7):
    tasks, writer = [], {}

    def add(name, written, *read):
        inputs = [writer[tile] for tile in (written, *read) if tile in writer]
        writer[written] = Task(name, inputs, written[0] % ranks)
        tasks.append(writer[written])

    for k in range(tiles):
        add("potrf", (k, k))
        for m in range(k + 1, tiles):
            add("trsm", (m, k), (k, k))
        for m in range(k + 1, tiles):
            add("syrk", (m, m), (m, k))
            for n in range(k + 1, m):
                add("gemm", (m, n), (m, k), (n, k))
    return tasks


def two_ranks():
    return cholesky(ranks=2)


def schedule(tasks, workers, rng):
    """Gives each task a random worker, and a stretch in the runtime after it."""
    free = Counter()
    for task in tasks:
        task.worker = (task.rank, rng.randrange(workers))
        latency = rng.randrange(30 * US, 90 * US)
        task.last = max(task.inputs, key=lambda source: source.end, default=None)
        task.remote = bool(task.last) and task.last.rank != task.rank
        task.ready = task.last.released + latency * task.remote if task.last else 0
        task.begin = max(task.ready, free[task.worker]) + rng.randrange(3 * US) * bool(task.last)
        task.end = task.begin + rng.randrange(20 * US, 200 * US)
        free[task.worker] = task.released = task.end + rng.randrange(1, 9 * US)


def record(tasks, workers, with_ready):
    played = Run()
    classes = {name: played.type(name) for name in sorted({task.name for task in tasks})}
    release = played.type("release", RUNTIME)
    ranks = sorted({task.rank for task in tasks})
    streams = {(rank, n): played.stream(rank) for rank in ranks for n in range(workers)}
    names = {task: Name(classes[task.name], id, task.rank) for id, task in enumerate(tasks)}
    for task, name in names.items():
        stream = streams[task.worker]
        if with_ready:
            stream.event(READY, name.type, task.ready, name.id)
        for source in task.inputs:
            stream.link(names[source], name, size=100)
        stream.span(name.type, task.begin, task.end, name.id)
        stream.span(release, task.end, task.released)
    return played.record()


def longest_chain(tasks):
    best = {}
    for task in tasks:
        length, path = max((best[s] for s in task.inputs), key=lambda b: b[0], default=(0, []))
        best[task] = (length + task.end - task.begin, path + [task])
    return max(best.values(), key=lambda b: b[0])


def overlap(begin, end, other_begin, other_end):
    return max(0, min(end, other_end) - max(begin, other_begin))


def walk_back(tasks):
    """The tasks of the real path, and its task, runtime, queued and message time."""
    path, runtime, queued, message = [max(tasks, key=lambda task: task.end)], 0, 0, 0
    while path[-1].last:
        task, source = path[-1], path[-1].last
        mates = [other for other in tasks if other.worker == task.worker]
        busy = sum(overlap(task.ready, task.begin, t.end, t.released) for t in mates)
        runtime += source.released - source.end + busy
        message += task.ready - source.released
        queued += task.begin - task.ready - busy
        path.append(source)
    return path, (sum(task.end - task.begin for task in path), runtime, queued, message)


def idle_causes(tasks, workers, rank):
    """Looks at each stretch between two events by itself."""
    mine, elapsed = [task for task in tasks if task.rank == rank], max(t.end for t in tasks)
    times = {time for t in tasks for time in (t.ready, t.begin, t.end, t.released)}
    times = sorted(time for time in times if time <= elapsed)
    causes = Counter()
    for now, then in zip(times, times[1:]):
        idle = workers - sum(task.begin <= now < task.released for task in mine)
        passed_over = min(idle, sum(task.ready <= now < task.begin for task in mine))
        coming = min((t for t in mine if t.ready > now), key=lambda t: t.ready, default=None)
        remote = coming.remote if coming else now >= max(task.end for task in mine)
        causes["idle_ready_ns"] += passed_over * (then - now)
        causes["idle_remote_ns" if remote else "idle_local_ns"] += (idle - passed_over) * (
            then - now
        )
    return causes


def shares(tasks, key):
    sums = {}
    for task in tasks:
        count, time = sums.get(key(task), (0, 0))
        sums[key(task)] = (count + 1, time + task.end - task.begin)
    return sums


def check_path(found, path):
    assert found["complete"] and found["tasks"] == len(path)
    by_class = {row["name"]: (row["tasks"], row["task_ns"]) for row in found["classes"]}
    by_rank = {row["rank"]: (row["tasks"], row["task_ns"]) for row in found["ranks"]}
    assert by_class == shares(path, lambda task: task.name)
    assert by_rank == shares(path, lambda task: task.rank)
    assert found["rank_changes"] == sum(a.rank != b.rank for a, b in zip(path, path[1:]))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "graph, with_ready",
    [(g, ready) for g in (chain, fork_join, cholesky) for ready in (True, False)]
    + [(two_ranks, True)],
)
def test_work_paths_and_idle_shares(graph, with_ready, seed):
    tasks, workers = graph(), 2 + seed
    schedule(tasks, workers, random.Random(seed))
    result = report(*record(tasks, workers, with_ready))
    length, critical = longest_chain(tasks)
    real, parts = walk_back(tasks)
    assert result["elapsed_ns"] == max(task.end for task in tasks)
    assert result["work_ns"] == sum(task.end - task.begin for task in tasks)
    assert result["critical_path_ns"] == length
    assert result["parallelism"] == pytest.approx(result["work_ns"] / length)
    check_path(result["critical_path"], critical)
    check_path(result["real_path"], real)
    assert real_path(result) == parts

    for task in tasks:
        if task.last and not with_ready:
            task.ready = task.last.end
    for row in result["ranks"]:
        expected = idle_causes(tasks, workers, row["rank"])
        for cause in ("idle_ready_ns", "idle_local_ns", "idle_remote_ns"):
            assert row[cause] == expected[cause], cause
    for name, row in types(result).items():
        if row["role"] == "task":
            assert row["ready_ns"] == sum(t.begin - t.ready for t in tasks if t.name == name)
    crossings = Counter((s.rank, t.rank) for t in tasks for s in t.inputs if s.rank != t.rank)
    assert {(m["from"], m["to"]): m["bytes"] for m in result["messages"]} == {
        pair: 100 * count for pair, count in crossings.items()
    }


def test_rows_of_the_paths():
    tasks = two_ranks()
    schedule(tasks, 3, random.Random(7))
    spans = sorted((t.rank, begin) for t in tasks for begin in (t.begin, t.end))
    lines = run("report_paths", *record(tasks, 3, True)).stdout.splitlines()
    for line, path in zip(lines, (longest_chain(tasks)[1], walk_back(tasks)[0]), strict=True):
        assert list(map(int, line.split())) == sorted(spans.index((t.rank, t.begin)) for t in path)


def greedy(tasks, workers, speedups):
    """Steps through time, and starts the tasks that have been ready longest."""
    now, ends, waiting = 0, {}, list(tasks)
    while waiting:
        ready = [t for t in waiting if all(ends.get(s, now + 1) <= now for s in t.inputs)]
        ready.sort(key=lambda task: max((ends[s] for s in task.inputs), default=0))
        for task in ready[: workers - sum(end > now for end in ends.values())]:
            ends[task] = now + round((task.end - task.begin) / speedups.get(task.name, 1))
            waiting.remove(task)
        now = min(end for end in ends.values() if end > now)
    return max(ends.values())


@pytest.mark.parametrize("graph", [chain, fork_join, cholesky])
def test_what_if_replays_a_serial_run(graph):
    tasks, rng, now = graph(), random.Random(1), 0
    for task in tasks:
        task.worker, task.begin = (0, 0), now
        now = task.end = task.released = now + 2 * rng.randrange(10 * US, 100 * US)
    traces = record(tasks, 1, False)
    rows = report("--workers", "2,3", "--workers", 1000, *traces)["predictions"]
    assert [(row["workers"], row["elapsed_ns"]) for row in rows] == [
        (None, now),
        (2, greedy(tasks, 2, {})),
        (3, greedy(tasks, 3, {})),
        (1000, longest_chain(tasks)[0]),
    ]
    name = tasks[1].name
    rows = report("--workers", 2, "--speedup", f"{name}=2", *traces)["predictions"]
    assert [row["elapsed_ns"] for row in rows] == [now, greedy(tasks, 2, {name: 2})]
