"""Paths through spawns, waits, messages and missing tasks, on runs small enough to work out."""

from report_tools import (
    BEGIN,
    COMMUNICATION,
    END,
    READY,
    RESUME,
    SPAWN,
    SUSPEND,
    TRANSFER,
    US,
    WAIT,
    Name,
    Run,
    real_path,
    report,
    sentences,
    text,
    types,
)


def test_a_spawn_leaves_in_the_middle_and_a_wait_joins():
    played = Run()
    parent, child, wait = played.type("parent"), played.type("child"), played.type("wait", WAIT)
    one, two = played.stream(), played.stream()
    spawner = one.span(parent, 0, 1000 * US)
    one.link(spawner, two.span(child, 120 * US, 820 * US), 100 * US, SPAWN)
    one.span(wait, 300 * US, 850 * US)
    result = played.report("--workers", 1)
    assert result["work_ns"] == (450 + 700) * US
    assert result["critical_path_ns"] == (100 + 700 + 150) * US
    assert real_path(result) == (950 * US, 0, 50 * US, 0)
    row = types(result)["parent"]
    assert (row["running_ns"], row["blocked_ns"], row["ready_ns"]) == (450 * US, 520 * US, 30 * US)
    overhead = result["model"]["task_overhead_ns"]
    assert overhead == 50 * US // 3
    assert result["predictions"][1]["elapsed_ns"] == result["work_ns"] + 3 * overhead


def test_children_that_run_inside_their_creator_can_be_spread():
    played = Run()
    main, child, wait = played.type("main"), played.type("child"), played.type("wait", WAIT)
    stream = played.stream()
    creator = stream.event(BEGIN, main, 0)
    for id in range(4):
        stream.link(creator, Name(child, id, 0), 10 + 1010 * id, SPAWN)
        stream.span(child, 10 + 1010 * id, 1010 * (id + 1), id)
    stream.span(wait, 4050, 4050)
    stream.event(END, main, 4550)
    result = played.report("--workers", 8)
    assert result["work_ns"] == 4550
    assert result["critical_path_ns"] == 40 + 1000 + 500
    assert result["predictions"][1]["elapsed_ns"] == 1540


def test_a_wait_joins_the_tasks_that_outlive_their_spawner():
    played = Run()
    task, wait, stream = played.type("task"), played.type("wait", WAIT), played.stream()
    main, region, leaf = (Name(task, id, 0) for id in range(3))
    stream.span(task, 0, 100, kinds=(BEGIN, SUSPEND))
    stream.link(main, region, 90, SPAWN)
    stream.span(task, 100, 200, region.id)
    stream.link(region, leaf, 150, SPAWN)
    stream.span(task, 200, 900, leaf.id)
    stream.span(wait, 900, 910)
    stream.span(task, 910, 1000, kinds=(RESUME, END))
    assert played.report()["critical_path_ns"] == 90 + 50 + 700 + 90


def test_dependencies_pass_through_transfers():
    played = Run()
    kernel, copy, stream = played.type("kernel"), played.type("copy", TRANSFER), played.stream()
    chain = [stream.span(type, 100 * id, 100 * id + 60, id)
             for id, type in enumerate([copy, kernel, copy, copy, kernel, copy])]
    stream.span(kernel, 600, 700, 6)
    for source, target in zip(chain, chain[1:]):
        stream.link(source, target)
    result = played.report("--workers", 2, "--speedup", "kernel=2")
    assert (result["critical_path_ns"], result["critical_path"]["tasks"]) == (120, 2)
    assert result["critical_path"]["complete"] and result["real_path"]["complete"]
    assert result["lost"]["unrecorded_tasks"] == 0


def test_links_among_transfers_alone_make_no_graph():
    played = Run()
    kernel, copy, stream = played.type("kernel"), played.type("copy", TRANSFER), played.stream()
    stream.link(stream.span(copy, 0, 10), stream.span(copy, 20, 30, 1))
    stream.span(kernel, 40, 50)
    assert played.report()["critical_path_ns"] is None


def test_a_suspended_task_is_one_task():
    played = Run()
    fiber, other = played.type("fiber"), played.type("other")
    one, two = played.stream(), played.stream()
    one.span(fiber, 0, 100, kinds=(BEGIN, SUSPEND))
    two.event(READY, fiber, 250)
    first = two.span(fiber, 300, 500, kinds=(RESUME, END))
    one.link(first, one.span(other, 500, 600))
    result = played.report()
    row = types(result)["fiber"]
    assert (row["count"], row["spans"], row["total_ns"], row["max_ns"]) == (1, 2, 300, 300)
    assert (row["running_ns"], row["blocked_ns"], row["ready_ns"]) == (300, 150, 50)
    assert (result["critical_path_ns"], result["critical_path"]["tasks"]) == (400, 2)


def test_the_real_path_crosses_a_barrier_to_the_last_thread():
    played = Run()
    main, thread, wait = played.type("main"), played.type("thread"), played.type("barrier", WAIT)
    one, two = played.stream(), played.stream()
    root = one.span(main, 0, 10 * US)
    one.link(root, one.span(thread, 10 * US, 900 * US, 1))
    one.link(root, two.span(thread, 10 * US, 600 * US, 2))
    one.span(wait, 100 * US, 505 * US)
    two.span(wait, 500 * US, 506 * US)
    assert real_path(played.report()) == (895 * US, 0, 5 * US, 0)


def two_talkers(in_calls):
    """Rank 0 computes, sends, and waits for an answer that rank 1 computes."""
    played = Run()
    main, call = played.type("main"), played.type("call", COMMUNICATION)
    zero, one = played.stream(0), played.stream(1)
    zero.span(main, 0, 1000 * US)
    one.span(main, 0, 800 * US)
    if in_calls:
        zero.span(call, 200 * US, 900 * US)
        one.span(call, 50 * US, 300 * US)
    zero.send(200 * US, 1, size=64)
    one.receive(300 * US - 1, 0, size=64)
    one.send(700 * US, 0, size=32)
    zero.receive(900 * US - 1, 1, size=32)
    return played.report()


def test_messages_between_calls_inside_tasks():
    result = two_talkers(in_calls=True)
    assert result["critical_path_ns"] == (200 + 400 + 100) * US
    assert real_path(result) == (700 * US, 0, 0, 300 * US)
    assert result["real_path"]["rank_changes"] == 2
    assert [(m["from"], m["count"], m["bytes"]) for m in result["messages"]] == [
        (0, 1, 64),
        (1, 1, 32),
    ]


def test_messages_into_running_tasks_make_no_cycle():
    result = two_talkers(in_calls=False)
    assert result["lost"]["cyclic_links"] == 0
    assert result["critical_path_ns"] == 1000 * US
    assert real_path(result) == (700 * US + 2, 0, 0, 300 * US - 2)


def test_paths_pass_through_a_task_that_was_not_recorded():
    played = Run()
    task, hidden = played.type("task"), played.type("hidden")
    stream = played.stream()
    missing = Name(hidden, 5, 0)
    stream.link(stream.span(task, 0, 100 * US, 1), missing)
    stream.link(missing, stream.span(task, 500 * US, 700 * US, 2))
    traces = played.record()
    result = report(*traces)
    assert result["critical_path_ns"] == 300 * US
    assert real_path(result) == (300 * US, 0, 400 * US, 0)
    assert not result["critical_path"]["complete"] and not result["real_path"]["complete"]
    assert (result["lost"]["unrecorded_tasks"], result["bound"]) == (1, "unexplained")
    assert "Links name 1 task with no span" in result["verdict"]
    assert "Critical path (incomplete)" in text(*traces)


def test_a_cycle_is_broken_and_reported():
    played = Run()
    task, stream = played.type("task"), played.stream()
    names = [stream.span(task, 100 * id, 100 * id + 90, id) for id in range(3)]
    for id in range(3):
        stream.link(names[id], names[(id + 1) % 3])
    traces = played.record()
    result = report("--workers", 2, *traces)
    assert (result["lost"]["cyclic_links"], result["critical_path"]["complete"]) == (1, False)
    assert result["critical_path_ns"] == 270
    assert "1 link ignored for closing a cycle" in sentences(text(*traces))


def test_a_spawn_long_before_its_parent_ends():
    played = Run()
    task, one, two = played.type("task"), played.stream(), played.stream()
    hour = 3600 * 10**9
    one.link(one.span(task, 0, hour, 1), two.span(task, 20, hour + 20, 2), 10, SPAWN)
    assert played.report()["critical_path_ns"] == hour + 10


def test_ready_times_without_links():
    played = Run()
    task, one = played.type("task"), played.stream()
    played.stream().span(task, 0, 100, 9)
    for id in range(3):
        one.event(READY, task, 0, id)
        one.span(task, 200 * id, 200 * id + 200, id)
    result = played.report()
    assert (result["critical_path_ns"], result["bound"]) == (None, "imbalance")
    assert types(result)["task"]["ready_ns"] == 600
    assert (result["workers"]["idle_ready_ns"], result["workers"]["idle_local_ns"]) == (300, 200)
