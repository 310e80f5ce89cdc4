"""The report's figures by type and by worker, its outputs and its flags, and diff."""

import csv
import io
import json
import math
import random
import re
import struct

import pytest
from harness import run
from report_tools import (
    BEGIN,
    COMMUNICATION,
    COUNTERS,
    DEVICE,
    END,
    MESSENGER,
    NONE,
    READY,
    REGION,
    RESOURCE,
    RUNTIME,
    TRANSFER,
    US,
    WAIT,
    Run,
    hexed,
    ints,
    report,
    sentences,
    text,
    types,
)


def in_a_row(durations, name="task", fields="", payload=lambda id: None):
    played, now = Run(), 0
    task, stream = played.type(name, fields=fields), played.stream()
    for id, duration in enumerate(durations):
        stream.span(task, now, now + duration, id, payload(id))
        now += duration
    return played


def table(name, *args, command="report"):
    output = run("parsec-prof", command, "--table", name, *args).stdout
    return list(csv.DictReader(io.StringIO(output, newline=""), strict=True))


@pytest.mark.parametrize("count, error", [(1, 0), (1000, 0), (30000, 0.004)])
def test_percentiles_and_the_slowest(count, error):
    rng = random.Random(count)
    durations = [int(rng.lognormvariate(10, 2)) + 1 for _ in range(count)]
    result = in_a_row(durations, fields="k{int32_t}", payload=lambda id: ints(-id)).report()
    row, ordered = result["types"][0], sorted(durations)
    assert (row["count"], row["total_ns"], row["max_ns"]) == (count, sum(ordered), ordered[-1])
    assert row["mean_ns"] == pytest.approx(sum(durations) / count)
    assert row["percentiles_exact"] == (error == 0)
    for key, percent in (("median_ns", 50), ("p99_ns", 99)):
        exact = ordered[math.ceil(count * percent / 100) - 1]
        assert abs(row[key] - exact) <= error * exact
    assert [slow["duration_ns"] for slow in result["slowest"]] == ordered[::-1][:10]
    assert all(slow["parameters"] == {"k": -slow["id"]} for slow in result["slowest"])


def test_each_instant_counts_once_and_start_up_stays_apart():
    played = Run()
    roles = dict(outer=1, inner=1, phase=RUNTIME, wait=WAIT, call=COMMUNICATION, memory=RESOURCE)
    outer, inner, phase, wait, call, memory = (played.type(*item) for item in roles.items())
    worker, messenger = played.stream(), played.stream(role=MESSENGER)
    worker.span(phase, 0, 900)
    worker.span(outer, 1000, 2000)
    worker.span(wait, 1100, 1600)
    worker.span(inner, 1200, 1400)
    worker.span(call, 1700, 1750)
    worker.span(phase, 1800, 1830)
    worker.span(memory, 1050, 1950)
    worker.span(phase, 2100, 2400)
    for id in range(100):
        messenger.span(call, 900 + id, 1500 + id, id)
    result = played.report()
    assert [result[f"{key}_ns"] for key in ("startup", "elapsed", "shutdown")] == [1000, 1000, 400]
    keys = ("is_worker", "task_ns", "runtime_ns", "communication_ns", "idle_ns")
    assert [[row[key] for key in keys] for row in result["streams"]] == [
        [True, 620, 30, 50, 300],
        [False, 0, 0, 599, 401],
    ]
    assert result["ranks"][0]["messaging_ns"] == 649
    rows = types(result)
    assert (rows["outer"]["exclusive_ns"], rows["outer"]["blocked_ns"]) == (420, 580)
    assert (rows["call"]["total_ns"], rows["call"]["exclusive_ns"]) == (60050, 749)
    assert result["work_ns"] == 620


def test_devices_and_imbalance():
    played = Run()
    kernel, copy = played.type("kernel"), played.type("copy", TRANSFER)
    played.stream(0).span(kernel, 0, 100)
    played.stream(1).span(played.type("enqueue", RUNTIME), 0, 10)
    device = played.stream(1, DEVICE)
    device.span(kernel, 0, 300)
    device.span(copy, 300, 400)
    device.span(kernel, 400, 800, 1)
    workers = played.report()["workers"]
    assert (workers["count"], workers["communication_ns"]) == (2, 100)
    assert (workers["imbalance"], workers["rank_imbalance"]) == (0.75, 0.75)


def test_a_thread_that_only_submits_is_no_worker():
    played = Run()
    task, submitter, worker, _ = played.type("task"), *(played.stream() for _ in range(3))
    submitter.link(worker.span(task, 0, 100, 1), worker.span(task, 100, 200, 2))
    assert [row["is_worker"] for row in played.report()["streams"]] == [False, True, True]
    submitter.add("note", 0, hexed("worker"), hexed("0"))
    assert played.report()["workers"]["count"] == 3


@pytest.mark.parametrize(
    "computing, bound",
    [((800, 200), "imbalance"), ((300, 300), "communication"), ((950, 950), "work")],
)
def test_a_program_of_calls_works_between_them(computing, bound):
    played = Run()
    start, call = played.type("init", RUNTIME), played.type("barrier", COMMUNICATION)
    for rank, length in enumerate(computing):
        stream = played.stream(rank)
        stream.span(start, 0, 5000)
        stream.span(call, 5000, 5010)
        stream.span(call, 5010 + length, 6000)
    traces = played.record()
    result = report(*traces)
    assert (result["bound"], result["startup_ns"], result["elapsed_ns"]) == (bound, 5000, 1000)
    assert [rank["region_ns"] for rank in result["ranks"]] == list(computing)
    assert "own code" in text(*traces)


@pytest.mark.parametrize("name, flags", [("stop", 4), ("MPI_Finalize", 0)], ids=["flag", "1.0.0"])
def test_stopping_the_runtime_inside_a_task_is_shutdown(name, flags):
    played = Run()
    stream = played.stream()
    stream.span(played.type("main"), 0, 9000)
    stream.span(played.type(name, RUNTIME, flags=flags), 1000, 8000)
    result = played.report()
    assert [result[f"{key}_ns"] for key in ("elapsed", "work", "shutdown")] == [1000, 1000, 8000]


def test_types_without_a_role_are_tasks_if_there_are_no_others():
    played = Run()
    played.stream().span(played.type("step", NONE), 0, 100)
    assert played.report()["work_ns"] == 100


def test_regions_make_a_tree():
    played = Run()
    solve, pack, deep = (played.type(name, REGION) for name in ("solve", "pack", "deep"))
    task, stream = played.type("task"), played.stream()
    stream.span(solve, 0, 1000)
    stream.span(pack, 100, 200)
    stream.span(pack, 300, 450)
    stream.span(task, 500, 900)
    stream.span(pack, 600, 700)
    traces = played.record()
    result = report(*traces)
    assert [tuple(row.values()) for row in result["regions"]] == [
        ("solve", 0, 1, 1000, 350),
        ("pack", 1, 2, 250, 250),
        ("task", 0, 1, 400, 300),
        ("pack", 1, 1, 100, 100),
    ]
    assert result["work_ns"] == 400
    assert re.search(r"^  pack +2 +250 ns +250 ns +25%$", text(*traces), re.M)
    for depth in range(100):
        stream.span(deep, 2000 + depth, 3000 - depth)
    assert "the tree stops at 64 levels" in text(*played.record())


def test_groups_and_rates():
    def payload(id):
        return struct.pack("=i4s", id % 3 - 1, b"odd" if id % 2 else b"even") if id else None

    played = in_a_row(range(100, 800, 100), "lib::gemm", "k{int32_t};kind{char[4]}", payload)
    traces = played.record()
    result = report("--group-by", "k", "--flops", "gemm=1e3", *traces)
    assert [(row["value"], row["count"], row["total_ns"]) for row in result["groups"]] == [
        (-1, 2, 1100),
        (0, 2, 700),
        (1, 2, 900),
        (None, 1, 100),
    ]
    assert (result["types"][0]["gflops"], result["groups"][3]["gflops"]) == (2.5, 10)
    groups = report("--group-by", "kind", *traces)["groups"]
    assert [(row["value"], row["count"]) for row in groups] == [("even", 3), ("odd", 3), (None, 1)]
    assert re.search(r"lib::gemm +k=-1 +2 +1.10 us", text("--group-by", "k", *traces))


def test_groups_are_bounded():
    played = in_a_row([10] * 5000, fields="k{int32_t}", payload=ints)
    groups = played.report("--group-by", "k")["groups"]
    assert (len(groups), groups[-1]["value"], groups[-1]["count"]) == (4097, "(others)", 904)


def test_counters_and_their_ratios():
    played = Run()
    task, stream = played.type("task"), played.stream()
    fields = "PAPI_TOT_INS{int64_t};PAPI_TOT_CYC{int64_t};PAPI_DP_OPS{int64_t}"
    counters = played.type("counters", COUNTERS, fields)
    for id, values in enumerate([(3000, 1000, 400), (2000, 1000, -1)]):
        stream.span(task, 100 * id, 100 * id + 100, id)
        stream.add("counters", 100 * id + 100, task, id, counters, *values)
    traces = played.record()
    result = report(*traces)
    assert [(row["sum"], row["spans"]) for row in result["counters"]] == [
        (5000, 2),
        (2000, 2),
        (400, 1),
    ]
    assert {row["ratio"]: row["value"] for row in result["ratios"]} == {
        "instructions_per_cycle": 2.5,
        "gflops": 4,
    }
    assert "2.50 instructions per cycle" in text(*traces)


def test_a_killed_run_says_what_was_running():
    played = in_a_row([100 * US], fields="k{int32_t}")
    played.streams[0][0].event(BEGIN, 0, 200 * US, 7, ints(42))
    traces = played.record(killed=True)
    result = report(*traces, status=3)
    assert [(span["id"], span["parameters"]) for span in result["open_spans"]] == [(7, {"k": 42})]
    assert result["lost"]["any"] and result["lost"]["incomplete_ranks"] == 1
    output = text(*traces, status=3)
    assert re.search(r"Never ended.*\ntask +7 .* k=42", output)
    assert sentences(output).startswith("The trace breaks off with 1 span open")
    assert "1 span left open" in sentences(output) and "was recovered" in sentences(output)
    assert "Events are missing" not in sentences(output)


def test_a_stray_end_and_the_recorders_cost():
    played = in_a_row([100 * US] * 50)
    played.streams[0][0].event(END, 0, 10**7, 999)
    traces = played.record()
    result = report(*traces)
    assert (result["lost"]["errors"], result["recorder"]["events"]) == (1, 101)
    info = run("dbpreader", "info", "-a", *traces, status=None).stdout
    clock = float(re.search(r"recorder_clock_ns\W+([\d.]+)", info)[1])
    assert result["recorder"]["estimated_ns"] == pytest.approx(101 * 1.3 * clock, abs=1)
    assert "cost an estimated" in text(*traces)


def test_a_trace_without_spans():
    played = Run()
    played.stream()
    traces = played.record()
    result = report(*traces)
    assert (result["bound"], result["elapsed_ns"], result["types"]) == ("no_tasks", 0, [])
    assert "no finished spans" in text(*traces)


HOSTILE = [b"=cmd|' /C calc'!A0", b"</script><!--", b'a,"b"\nc', b"\x1b[2Jx\x9b", b"\xff\xc0\xaf"]


def test_names_stay_text():
    played = Run()
    names = HOSTILE + ["行列の積".encode() * 40, b"%s%n" * 1000]
    for id, name in enumerate(names):
        task = played.type(name, fields="note{char[32]}")
        played.stream(name=name).span(task, 0, 100 - id, payload=name[:32].ljust(32, b"\0"))
    traces = played.record()
    for flags in ([], ["--all", "--group-by", "note"]):
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\ufffd]", text(*flags, *traces))
    raw = run("parsec-prof", "report", "--json", *traces).stdout
    assert "<" not in raw and "\ufffd" not in raw
    assert [row["name"] for row in json.loads(raw)["types"]] == [
        name.decode(errors="replace") for name in names
    ]
    cells = [row["name"] for row in table("types", *traces)]
    assert cells[:4] == ["'" + names[0].decode(), "</script><!--", 'a,"b"\nc', "\ufffd[2Jx\ufffd"]


def test_a_table_cuts_no_name():
    played = Run()
    names = ["gemm (a_rather_long_file_name.c:70)", "a long name of a taskpool::COMPLETE_EXEC"]
    wait = played.type("wait", WAIT)
    for name in names:
        stream = played.stream()
        stream.event(READY, played.type(name), 0)
        stream.span(len(played.types) - 1, 1234567, 9876543)
        stream.span(wait, 2345678, 3456789)
    output = text(*played.record())
    for name in names:
        assert re.search(rf"^{re.escape(name)}\n +1( +[\d.]+ms){{8}}$", output, re.M)


def test_csv_has_every_table_of_the_json():
    played = in_a_row([100, 300], fields="k{int32_t}", payload=ints)
    played.streams[0][0].link((0, 0, 0), (0, 1, 0))
    flags = ["--group-by", "k", "--workers", 2, *played.record()]
    flat = {}
    for key, value in report(*flags).items():
        members = value if isinstance(value, dict) else {"": value}
        flat.update({f"{key}.{name}".rstrip("."): item for name, item in members.items()})

    def cell(value):
        if isinstance(value, dict):
            return " ".join(f"{name}={item}" for name, item in value.items())
        if isinstance(value, list):
            return ", ".join(map(str, value))
        return value if isinstance(value, str) else "" if value is None else json.dumps(value)

    summary = {row["name"]: row["value"] for row in table("summary", *flags)}
    assert summary == {k: cell(v) for k, v in flat.items() if not isinstance(v, list)}
    for name, rows in flat.items():
        if isinstance(rows, list):
            assert table(name, *flags) == [{k: cell(v) for k, v in row.items()} for row in rows]
    assert run("parsec-prof", "report", "--csv", *flags).stdout.startswith("name,role,count,")


def test_many_ranks_and_classes_leave_the_report_short():
    played = Run()
    classes = [played.type(f"class {number}") for number in range(40)]
    for rank in range(12):
        for worker in range(4):
            stream = played.stream(rank)
            for id, task in enumerate(classes):
                stream.span(task, 100 * US * id, 100 * US * id + US * (1 + rank + worker), worker)
    traces = played.record()
    output, everything = text(*traces), text("--all", *traces)
    assert len(output.splitlines()) <= 50 and "(32 more)" in output
    assert "11/3 worker 3" in output and "0/0 worker 0" in output
    assert everything.count(" worker 2") == 12 and "more)" not in everything


@pytest.mark.parametrize(
    "flags, status, message",
    [
        (["--workers", "0"], 2, "--workers needs"),
        (["--speedup", "task"], 2, "CLASS=NUMBER"),
        (["--flops", "task=-1"], 2, "above 0"),
        (["--speedup", "tsak=2"], 2, "no task class matches 'tsak'; the trace has task"),
        (["--group-by", "m"], 2, "no type has a parameter 'm'; the task classes have k"),
        (["--csv", "--table", "nothing"], 2, "only summary, findings"),
        (["--csv", "types"], 2, "give --table types"),
        (["--csv", "--json"], 2, "not both"),
        (["--workers", "2"], 1, "needs the links"),
        (["-o", "run-0.prof"], 1, "run-0.prof"),
        (["absent.prof"], 1, "absent.prof"),
    ],
)
def test_refusals(flags, status, message):
    traces = in_a_row([100], fields="k{int32_t}").record()
    result = run("parsec-prof", "report", *flags, *traces, status=status)
    assert message in result.stderr and result.stdout == ""


def test_a_missing_spill_folder_is_named():
    traces = in_a_row([100 * US] * 40000).record()
    result = run("parsec-prof", "report", "--spill-dir", "absent", *traces, status=1)
    assert "temporary file in absent" in result.stderr and result.stdout == ""


def test_output_file_selection_and_help():
    traces = in_a_row([100 * US] * 10).record()
    assert text("--json", "-o", "out.json", *traces) == ""
    assert json.load(open("out.json"))["tasks"] == 10
    middle = report(*traces)["begin_ns"] + 450 * US
    assert report("--from", f"{middle}ns", *traces)["tasks"] == 6
    for command in ("report", "diff"):
        assert "Examples:" in text("--help", command=command)


def test_diff():
    runs = {"a": dict(same=100, slow=100, old=5), "b": dict(slow=400, same=100)}
    for name, durations in runs.items():
        played = Run()
        classes = {played.type(kind): duration for kind, duration in durations.items()}
        for rank in range(2):
            stream = played.stream(rank)
            for task, duration in classes.items():
                stream.span(task, 1000 * task, 1000 * task + duration)
        played.record(name)
    result = json.loads(run("parsec-prof", "diff", "--json", "a", "b").stdout)
    assert (result["a"]["work_ns"], result["b"]["work_ns"]) == (410, 1000)
    assert [(r["name"], r["change_ns"], r["b_count"], r["b_mean_ns"]) for r in result["types"]] == [
        ("slow", 600, 2, 400),
        ("old", -10, 0, None),
        ("same", 0, 2, 100),
    ]
    output = text("a", "b", command="diff")
    assert "changed most is slow, by +600 ns" in output
    assert re.search(r"^slow .*\+300%", output, re.M)
    assert output == text("a-*.prof", "b-*.prof", command="diff")
    assert output == text("a-0.prof", "a-1.prof", "vs", "b-0.prof", "b-1.prof", command="diff")
    assert table("types", "b", "a", command="diff")[0]["change_ns"] == "-600"
    assert "two runs" in run("parsec-prof", "diff", "a", status=2).stderr
    assert "nowhere" in run("parsec-prof", "diff", "a", "nowhere", status=1).stderr
