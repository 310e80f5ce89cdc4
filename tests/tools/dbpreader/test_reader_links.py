"""Links, ready times, counters, clocks and losses in traces of our own format."""

import os
import signal

import pytest
from harness import run
from reading import (BEGIN, COUNTERS, CREATED, END, INNERMOST, MARK, READY, REGION, RESUME, SPAWN,
                     SUSPEND, Script, dump, peak_mb, rows, times)

A, B, C = (1, 0, 10), (1, 0, 11), (1, 0, 12)


@pytest.fixture
def script():
    script = Script()
    script.type("task")
    return script


def read(script, *args):
    script.write()
    return dump("run-0.prof", *args)


def record(shape, count, **parameters):
    env = {f"PARSEC_MCA_{key}": value for key, value in parameters.items()}
    run("many_spans", shape, count, env={"PARSEC_MCA_profile_filename": "run", **env})
    return "run-0.prof"


@pytest.mark.parametrize("time", [5, 15, 25, 35, 55, 75])
def test_a_dependency_runs_from_last_span_to_first_whenever_it_is_recorded(script, time):
    script.span(10, 20, A, kinds=(BEGIN, SUSPEND))
    script.span(30, 40, A, stream=1, kinds=(RESUME, END))
    script.span(50, 60, B, kinds=(BEGIN, SUSPEND))
    script.span(65, 70, B, kinds=(RESUME, END))
    script.link(time, A, B, size=9, stream=2)
    items = read(script)
    (link,) = items["link"]
    assert rows(items) == [(1, 2)] and link["bytes"] == 9
    assert (link["from"]["time"], link["to"]["time"]) == (times(items)[1][1], times(items)[2][0])


@pytest.mark.parametrize("when", ["declared", "announced", "released"])
def test_reused_identities_resolve_by_time(script, when):
    for turn in range(3):
        at = 100 * turn
        if when == "announced":
            script.emit(CREATED, at + 1, A)
            script.emit(CREATED, at + 2, B)
        if when != "released":
            script.link(at + 3, A, B, stream=2)
        script.span(at + 10, at + 20, A)
        if when == "released":
            script.link(at + 21, A, B)
            script.span(at + 22, at + 23, A)
        else:
            script.span(at + 22, at + 23, C)
        script.span(at + 30, at + 40, B, stream=1)
    assert rows(read(script)) == [(0, 2), (3, 5), (6, 8)]


def test_links_to_unrecorded_tasks_are_kept_unless_the_run_is_cut(script):
    script.span(10, 20, A)
    script.link(21, A, B)
    script.link(22, B, C)
    items = read(script)
    assert [(link["from"]["row"], link["to"]["row"], link["to"]["id"]) for link in items["link"]] \
        == [(0, -1, 11), (-1, -1, 12)]
    assert rows(dump("run-0.prof", "--types", "task")) == [(0, -1)]


def test_a_spawn_leaves_the_span_that_is_open(script):
    script.emit(BEGIN, 10, A)
    script.link(12, INNERMOST, B, SPAWN)
    script.emit(SUSPEND, 20, A)
    script.emit(RESUME, 30, A)
    script.link(33, A, C, SPAWN, stream=1)
    script.emit(END, 40, A)
    script.span(50, 60, B)
    script.span(70, 80, C)
    items = read(script)
    assert rows(items) == [(0, 2), (1, 3)]
    assert [link["from"]["time"] - times(items)[0][0] for link in items["link"]] == [2, 23]


def test_a_spawn_recorded_after_its_span_leaves_at_its_end(script):
    script.span(10, 20, A)
    script.link(40, A, B, SPAWN)
    script.span(30, 50, B, stream=1)
    items = read(script)
    assert rows(items) == [(0, 1)] and items["link"][0]["from"]["time"] == times(items)[0][1]


def test_ready_times_name_the_span_that_ran_next(script):
    script.emit(READY, 10, A)
    script.span(10, 20, A, kinds=(BEGIN, SUSPEND))
    script.emit(READY, 25, A)
    script.span(30, 40, A, kinds=(RESUME, END))
    script.emit(READY, 45, A)
    assert [(ready["task"]["row"], ready["task"]["time"] - ready["time"])
            for ready in read(script)["ready"]] == [(0, 0), (1, 5), (-1, 0)]


def test_marks_samples_whole_spans_and_counter_sets(script):
    first = script.type("first", COUNTERS, "cycles{int64_t};misses{int64_t}")
    second = script.type("second", COUNTERS, "faults{int64_t}")
    note = script.type("note", REGION, "value{int64_t}")
    script.span(10, 20, A)
    script.call("counters", 0, 20, *A, first, 0, -1)
    script.call("counters", 0, 20, *A, second, 7)
    script.emit(MARK, 21, (note, 0, 1), -5)
    script.call("sample", 0, 22, note, 0, 0, 2**62 + 1)
    script.call("span_at", 1, 15, *B, 100)
    items = read(script)
    assert [end - begin for begin, end in times(items)] == [10, 100]
    assert [(c["row"], c["values"]) for c in items["counters"]] == [(0, {"cycles": 0, "faults": 7})]
    assert items["mark"][0]["payload"] == {"value": -5}
    assert items["sample"][0]["value"] == 2**62 + 1


def write_ranks(count=2, skew=0):
    """Each rank sends twice to the next, inside one span, and receives in two. With `skew`, odd
    ranks' clocks are that far ahead and 1% fast, and all ranks are synchronised."""
    origin = Script().origin
    for rank in range(count):
        script = Script(rank, count, origin=origin)
        for filler in range(rank):
            script.type(f"filler {filler}")
            script.call("string", f"filler {filler}")
        task = (script.type("task", fields="text{string}"), 0, rank)
        script.call("string", f"text {rank}")

        def local(time):
            return time + (skew + time // 100 if skew and rank % 2 else 0)

        for time in (0, 10000) if skew else ():
            script.call("sync", local(time), time)
        script.emit(BEGIN, local(1000), task, rank + 1)
        for time in (1100, 1200):
            script.message("send", local(time), (rank + 1) % count, size=time)
        script.emit(END, local(2000), task)
        script.link(local(2000), task, (*task[:2], 100), ranks=(-1, (rank + 1) % count))
        for time in (3000, 5000):
            script.emit(BEGIN, local(time), (*task[:2], 100 + time // 5000))
            script.message("receive", local(time + 100), (rank - 1) % count)
            script.emit(END, local(time + 1000), (*task[:2], 100 + time // 5000))
        script.write()


@pytest.mark.parametrize("skew", [0, 5 * 10**9])
def test_ranks_share_one_axis_and_one_table_of_strings(skew):
    write_ranks(skew=skew)
    items = dump(".")
    assert times(items)[:3] == times(items)[3:]
    assert [span["at_begin"]["text"] for span in items["span"][::3]] == ["text 0", "text 1"]
    assert rows(items) == [(0, 4), (0, 4), (0, 5), (3, 1), (3, 1), (3, 2)]
    assert sorted((link["bytes"], link["to"]["time"] - link["from"]["time"])
                  for link in items["link"] if link["kind"] == "message") == [
        (1100, 2000), (1100, 2000), (1200, 3900), (1200, 3900)]
    assert dump(".", "--align") == items
    assert times(dump(".", "--ranks", "1")) == times(items)[3:]


@pytest.mark.parametrize("shares", [1, 2, 5])
def test_shares_give_the_items_of_a_plain_pass(shares):
    write_ranks(4)
    os.remove("run-2.prof")
    with open("run-0.dot", "w") as graph:
        graph.write("digraph { a -> b }")
    plain = run("dbpreader", "dump", "--json", ".", "--dot", ".", status=3)
    assert "rank 2 is missing" in plain.stderr
    shared = run("read_in_shares", shares, ".", "--dot", ".", status=3)
    assert shared.stdout == plain.stdout + "11\n" * 3


def test_ranks_that_were_not_traced_are_not_missing():
    for rank in (0, 13):
        script = Script(rank, 16)
        if rank:
            script.span(1, 2, (script.type("task"), 0, 0))
        script.write(profile_ranks="0,13")
    assert len(dump(".")["span"]) == 1


def test_two_runs_are_refused():
    Script(0, 2, "first").write()
    os.rename("run-0.prof", "other-0.prof")
    Script(1, 2, "second").write()
    assert "different runs" in dump(".", status=1)["stderr"]


def test_a_graph_names_our_classes_in_full():
    script = Script()
    for time, name in enumerate(["a::work", "b::work"]):
        script.span(time, time, (script.type(name), 0, 1))
    with open("run-0.dot", "w") as graph:
        graph.write('digraph { b -> a a [tooltip="tpid=0:tcid=1:tcname=a::work:tid=1"] '
                    'b [tooltip="tpid=0:tcid=2:tcname=b::work:tid=1"] }')
    assert rows(read(script, "--dot", ".")) == [(1, 0)]


def test_types_with_parsec_rules_get_roles_and_counters():
    script = Script()
    task = (script.type("app::work", 0, parsec_size=0), 0, 1)
    papi = (script.type("PINS_PAPI_S0_C0_F1t_0", 0, "cycles{int64_t};", parsec_size=8), 0, 45)
    script.emit(BEGIN, 1, task)
    script.emit(BEGIN, 2, papi, 100)
    script.emit(END, 3, task)
    script.emit(END, 4, papi, 142)
    assert [(c["row"], c["values"]) for c in read(script)["counters"]] == [(0, {"cycles": 42})]


def test_a_killed_run_lists_its_open_spans_and_is_recovered(script):
    script.span(1, 2, A)
    script.emit(BEGIN, 3, B)
    script.call("die")
    script.write(status=-signal.SIGKILL)
    before = dump(*os.listdir(), status=3)
    assert "still open: task, id 11, on stream 0" in before["stderr"]
    assert [error["id"] for error in before["error"] if "id" in error] == [11]
    assert "also an input" in run("dbpreader", "recover", "-o", "run-0.prof.live", ".",
                                  status=1).stderr
    run("dbpreader", "recover", "-o", "copy", "run-0.prof", status=3)
    run("dbpreader", "recover", ".", status=3)
    assert sorted(os.listdir()) == ["copy", "run-0.prof"]
    for path in os.listdir():
        after = dump(path, status=3)
        assert after["span"] == before["span"] and "still open: task, id 11" in after["stderr"]


def test_spans_that_cross_a_pause_are_flagged():
    items = dump(record("paused", 3))
    assert [span.get("crosses_gap", 0) for span in items["span"]] == [1, 0] * 3
    assert [gap["cause"] for gap in items["gap"]] == ["paused"] * 3


def test_dropped_events_make_a_run_incomplete():
    """The smallest ring fills in microseconds, and thousands of times, so it overflows."""
    path = record("plain", 3000000, profile_overflow="drop", profile_compression="on",
                  profile_buffer_size="8K")
    dropped = sum(gap["count"] for gap in dump(path, command="check", status=3)["gap"])
    result = run("dbpreader", "info", path, status=3)
    assert f"the recorder dropped {dropped} events" in result.stderr
    assert f" {6000000 - dropped} events from " in result.stdout


def test_gzip():
    path = record("plain", 1000)
    plain = dump(path)
    run("gzip", path)
    assert dump(".") == plain


def test_many_spans_cross_streams():
    items = dump(record("crossing", 200000), "--to", "200us")
    assert all(span["end_stream"] != span["stream"] for span in items["span"])
    assert "spans 200000, errors 0" in run("dbpreader", "check", ".").stdout


@pytest.mark.parametrize("shape", ["enclosed", "linked"])
def test_memory_is_flat(shape):
    small, large = (peak_mb("check", record(shape, count)) for count in (300000, 1500000))
    assert large < 1.25 * small


def test_a_span_that_lasts_the_whole_run_comes_first():
    items = dump(record("enclosed", 300000), "--types", "outer")
    assert [span["at_end"]["text"][-8:] for span in items["span"]] == ["pieces.."]
    assert [error["id"] for error in items["error"]] == [2]


def test_spilled_links_are_right():
    items = dump(record("linked", 120000))
    assert rows(items) == [(row, row + 1) for row in range(119999)] + [(119999, -1)]
    assert "--spill-dir" in dump(".", "--spill-dir", "absent", command="check", status=1)["stderr"]
