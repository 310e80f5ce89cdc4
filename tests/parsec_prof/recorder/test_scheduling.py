"""The lives of the program and its threads, and the threads' time on the CPU and in the queue."""

import os
from pathlib import Path

import pytest

from converted import convert, needs_prof2h5
from harness import BUILD, program, run
from launching import launch, needs_preloading
from reading import dump

MS = 10**6

needs_schedstat = pytest.mark.skipif(
    not Path("/proc/self/schedstat").exists()
    or "-fsanitize=thread" in (BUILD / "compile_commands.json").read_text(),
    reason="the kernel keeps no statistics, or no thread can have descriptors of its own")


def record(case, status=0):
    """What each thread measured for itself: its CPU time and its elapsed time."""
    result = run("scheduled_host", case, status=status, env={
        "PARSEC_MCA_profile_filename": "t", "PARSEC_MCA_profile_live_dir": "."})
    return {name: (int(cpu), int(elapsed))
            for name, cpu, elapsed in map(str.split, result.stdout.splitlines())}


def threads(items):
    return {thread["name"]: thread for thread in items["thread"]}


def totals(items, thread):
    """The time on the CPU, in the queue and asleep. The intervals must cover the thread's life."""
    intervals = [item for item in items["scheduling"] if item["stream"] == thread["stream"]]
    assert intervals[0]["begin"] >= thread["begin"]
    assert intervals[-1]["end"] <= thread.get("end", intervals[-1]["end"])
    assert all(a["end"] == b["begin"] for a, b in zip(intervals, intervals[1:]))
    assert all(i["on_cpu"] + i["in_queue"] <= i["end"] - i["begin"] for i in intervals)
    on_cpu, in_queue = (sum(item[key] for item in intervals) for key in ("on_cpu", "in_queue"))
    return on_cpu, in_queue, intervals[-1]["end"] - intervals[0]["begin"] - on_cpu - in_queue


@needs_schedstat
def test_a_thread_that_sleeps_and_one_that_spins():
    measured = record("apart")
    items = dump("t-0.prof")
    on_cpu, _, asleep = totals(items, threads(items)["sleeper"])
    assert on_cpu < 50 * MS and asleep >= 149 * MS
    on_cpu, _, _ = totals(items, threads(items)["spinner"])
    assert measured["spinner"][0] <= on_cpu < measured["spinner"][0] + 50 * MS
    assert not items["sample"] and not items["mark"] and not items["program"]


@needs_schedstat
def test_four_threads_on_one_core_wait_in_the_queue():
    measured = record("crowded")
    items = dump("t-0.prof")
    sums = [totals(items, threads(items)[name]) for name in "abcd"]
    assert all(on_cpu >= 50 * MS for on_cpu, _, _ in sums)
    # They never sleep while they work, so the rest of that time is spent in the queue.
    off_cpu = sum(elapsed - cpu for cpu, elapsed in measured.values())
    assert sum(in_queue for _, in_queue, _ in sums) >= max(0.7 * off_cpu, 150 * MS)


def test_a_binding_is_recorded_again_once_it_has_changed():
    record("crowded")
    lines = run("dbpreader", "info", "--all", "t-0.prof").stdout.splitlines()
    bindings = [line.split()[-1] for line in lines if "cpus = " in line]
    allowed = Path("/proc/self/status").read_text().split("Cpus_allowed_list:")[1].split()[0]
    assert bindings == list(dict.fromkeys([allowed, str(min(os.sched_getaffinity(0)))])) * 4


def test_a_stream_has_a_life_only_if_one_thread_writes_it():
    record("lives")
    items = dump("t-0.prof")
    main, own, left_open, in_turn = items["thread"]
    assert [main["name"], left_open["name"], in_turn["name"]] == ["main", "left open",
                                                                  "bound in turn"]
    assert [(t["main"], t["helper"]) for t in items["thread"]] == [(1, 0), (0, 1), (0, 0), (0, 0)]
    assert "end" not in main
    times = [main["begin"]]
    for thread in (own, left_open, in_turn):
        marks = [mark["time"] for mark in items["mark"] if mark["stream"] == thread["stream"]]
        times += [thread["begin"], *marks, thread["end"]]
    assert len(times) == 11 and times == sorted(times)
    assert {i["stream"] for i in items["scheduling"]} <= {t["stream"] for t in items["thread"]}


@needs_schedstat
def test_many_short_lives_follow_one_another():
    record("many")
    items = dump("t-0.prof")
    times = [thread[side] for thread in items["thread"] for side in ("begin", "end")]
    assert len(times) == 2 * 301 and times == sorted(times)
    assert totals(items, threads(items)["spinner"])[0] >= 100 * MS


@needs_preloading
@needs_schedstat
def test_the_program_starts_before_its_trace_and_exits_before_its_handlers():
    launch("-o", "t", "--", program("scheduled_host"), "late")
    items = dump("t-0.prof")
    [life], [main], [span], [at_exit] = (items[k] for k in ("program", "thread", "span", "mark"))
    assert life["begin"] <= span["begin"] - 100 * MS
    assert span["end"] <= life["end"] <= at_exit["time"]
    assert main["main"] and main["begin"] == life["begin"] == items["scheduling"][0]["begin"]
    # On a busy machine, the queue's time during the recorder's start is taken off the sleep.
    on_cpu, in_queue, asleep = totals(items, main)
    assert on_cpu >= 20 * MS and in_queue + asleep >= 90 * MS


@needs_schedstat
def test_a_killed_run_keeps_them_also_once_it_is_recovered():
    record("killed", status=-9)
    items = dump("t-0.prof", status=3)
    spinner, main = items["thread"]
    assert spinner["end"] <= main["begin"] and "end" not in main
    assert totals(items, spinner)[0] >= 100 * MS and totals(items, main)[0] >= 100 * MS
    run("dbpreader", "recover", "t-0.prof", status=None)
    assert not Path("t-0.prof.live").exists()
    recovered = dump("t-0.prof", status=3)
    assert all(recovered[kind] == items[kind] for kind in ("thread", "scheduling"))


@needs_schedstat
@needs_prof2h5
def test_the_table_has_the_intervals_that_overlap_the_window():
    record("apart")
    intervals = dump("t-0.prof")["scheduling"]
    start = max(item["begin"] for item in intervals)
    table = convert("--from", f"{start}ns", "t-0.prof")["scheduling"][:]
    assert table.tolist() == [(0, i["stream"], i["begin"], i["end"], i["on_cpu"], i["in_queue"])
                              for i in intervals if i["end"] >= start]
    assert len(table) < len(intervals)
