"""Runs of PaRSEC as DPLASMA and Chameleon make them: taskpools, figures, classes that are not
traced, GPUs, releases before 3.0, and kills."""

import json
import struct
from pathlib import Path

import h5py
import pytest
from harness import SHARED, needs_shared, run
from pbt import Trace
from report_tools import BEGIN, Run, report, sentences, text

TRACES = SHARED / "traces"
WORKER = "PaRSEC Thread 0 of VP 0 Bound on 0"
RESCHEDULED = 2


def shown(*args, **options):
    return sentences(text(*args, **options))


def counts(figures):
    return {row["name"]: row["count"] for row in figures["types"] if row["role"] == "task"}


def node(name, taskpool, id, *parameters):
    label = "_".join(map(str, (name, taskpool, *(parameters or [id]))))
    return f'{label} [tooltip="tpid={taskpool}:tcid=0:tcname={name}:tid={id}"];\n'


def write_tester(path, warm_up=1, timed=2, figures=()):
    """Two tasks of 10 ns warm up, and three of 100 ns are timed. Each taskpool sends a message."""
    trace = Trace()
    trace.information = [("hostname", "17"), *figures]
    gemm, phase = trace.type("potrf::gemm"), trace.type("PARSEC RUNTIME::SCHEDULE_TASKS")
    send, _ = trace.message_types()
    worker, messenger = trace.stream(WORKER), trace.stream("MPI thread")
    for id in range(2):
        worker.span(gemm, 20 * id, 20 * id + 10, id, warm_up)
    worker.span(phase, 500, 600)
    for id in range(3):
        worker.span(gemm, 1000 + 100 * id, 1100 + 100 * id, id, timed)
    worker.span(phase, 1300, 1310)
    for time, taskpool in (5, warm_up), (1005, timed):
        messenger.span(send, time, time + 1, at_begin=trace.message(0, 0, tpid=taskpool))
    return trace.write(path)


def test_taskpools_are_listed_and_selected():
    trace = write_tester("a-0.prof")
    assert report(trace)["taskpools"] == [
        {"taskpool": 2, "name": "potrf", "tasks": 3, "total_ns": 300, "begin_ns": 1000,
         "elapsed_ns": 300},
        {"taskpool": 1, "name": "potrf", "tasks": 2, "total_ns": 20, "begin_ns": 0,
         "elapsed_ns": 30}]
    assert "--taskpool 2 keeps potrf, the one with the most work" in shown(trace)
    timed = report("--taskpool", 2, trace)
    assert (timed["tasks"], timed["elapsed_ns"], timed["bound"]) == (3, 300, "work")
    assert {row["name"]: row["count"] for row in timed["types"]} == {
        "potrf::gemm": 3, "MPI_DATA_PLD_SND": 1, "PARSEC RUNTIME::SCHEDULE_TASKS": 1}
    assert report("--taskpool", "1-2,9", trace)["tasks"] == 5
    groups = report("--group-by", "taskpool", trace)["groups"]
    assert [(row["field"], row["value"], row["count"]) for row in groups] == [
        ("taskpool", 1, 2), ("taskpool", 2, 3)]


@pytest.mark.parametrize(
    "selection", [("--taskpool", 2), ("--from", "500ns"), ("--types", "*potrf")])
def test_a_worker_that_is_idle_in_the_selection_still_counts(selection):
    trace = Trace()
    fill, potrf = trace.type("a::fill"), trace.type("b::potrf")
    trace.stream(WORKER).span(fill, 0, 10, 0, 1)
    trace.stream(WORKER.replace("Thread 0", "Thread 1")).span(potrf, 1000, 2000, 0, 2)
    figures = report(*selection, trace.write("a-0.prof"))
    assert (figures["tasks"], figures["workers"]["count"]) == (1, 2)
    assert figures["workers"]["idle_ns"] == 1000


def test_every_tool_selects_taskpools():
    trace = write_tester("a-0.prof")
    run("prof2h5", "--taskpool", 1, "-o", "a.h5", trace)
    with h5py.File("a.h5") as file:
        assert list(file["events"]["begin"]) == [0, 5, 20, 500]
    run("parsec-prof", "export", "--taskpool", 1, "-o", "a.csv", trace)
    assert Path("a.csv").read_text().count("potrf::gemm") == 2
    assert "spans 4," in run("dbpreader", "check", "--taskpool", 1, trace).stdout
    assert "taskpool 7" in run("dbpreader", "check", "--taskpool", 7, trace).stderr
    assert "such as 2,4-7" in run("dbpreader", "check", "--taskpool", "x", trace, status=2).stderr


def test_the_programs_figures_in_report_and_diff():
    a = write_tester("a-0.prof", figures=[("PARAM_LDA", 9), ("PARAM_NB", 64), ("GFLOPS", 1),
                                          ("GFLOPS", "20.5"), ("PARAM_N", 640), ("sched", "lfq")])
    b = write_tester("b-0.prof", 3, 4, [("PARAM_NB", 128), ("GFLOPS", 41), ("PARAM_N", 640)])
    assert "figures: GFLOPS=20.5 (the last of several), PARAM_N=640, PARAM_NB=64, and 1" in shown(a)
    assert "PARAM_LDA=9." in shown("--all", a)
    changes = shown(a, b, command="diff")
    assert "GFLOPS (last) 20.5 41 +100% PARAM_NB 64 128 +100% PARAM_LDA 9 - " in changes
    compared = json.loads(
        run("parsec-prof", "diff", "--json", "--taskpool", 2, "--taskpool", 4, a, b).stdout)
    assert compared["figures"][1] == {"name": "PARAM_N", "a": 640, "b": 640}
    assert compared["a"]["work_ns"] == compared["b"]["work_ns"] == 300


def test_classes_that_are_not_traced_are_told_apart():
    """Both chains lead through an untraced task with id 0, but not through the same one."""
    trace = Trace()
    work, worker = trace.type("app::work"), trace.stream(WORKER)
    for id, (begin, end) in enumerate([(0, 100), (100, 110), (110, 115), (115, 315)]):
        worker.span(work, begin, end, id, 1)
    Path("a-0.dot").write_text(
        "digraph G {\n" + "".join(node("work", 1, id) for id in range(4)) + node("read", 1, 0) +
        node("write", 1, 0) + "work_1_0 -> read_1_0 -> work_1_2\n"
        "work_1_1 -> write_1_0 -> work_1_3}")
    figures = report("--dot", "a-0.dot", "--taskpool", 1, trace.write("a-0.prof"))
    path = figures["critical_path"]
    assert (path["tasks"], path["task_ns"], path["complete"]) == (2, 210, True)
    assert (figures["lost"]["untraced_tasks"], figures["lost"]["unrecorded_tasks"]) == (2, 0)


def write_relay():
    """Work of 10 us on rank 0 reaches rank 1 through two untraced tasks and a message of 1 ms."""
    for rank, begin in enumerate([0, 1_011_000]):
        trace = Trace(rank)
        work, messages = trace.type("app::work"), trace.message_types()
        trace.stream(WORKER).span(work, begin, begin + 10_000, rank, 1)
        trace.stream("MPI thread").span(messages[rank], 10_500, 1_010_000,
                                        at_begin=trace.message(0, 1, tid=5))
        trace.write(f"a-{rank}.prof")
    Path("a-0.dot").write_text(
        "digraph G {" + node("work", 1, 0) + node("send", 1, 5) + "work_1_0 -> send_1_5 }")
    Path("a-1.dot").write_text("digraph G {" + node("work", 1, 1) + node("receive", 1, 6) +
                               "send_1_5 -> receive_1_6 -> work_1_1 }")


def test_a_message_between_untraced_tasks_is_communication():
    write_relay()
    figures = report("--no-align", "--dot", "a-*.dot", ".")
    assert (figures["bound"], figures["real_path"]["message_ns"]) == ("communication", 1_000_000)
    assert figures["ranks"][1]["idle_remote_ns"] == 1_010_000


@pytest.mark.parametrize("selection", [["--from", "0ns"], ["--to", "1s"], ["--types", "app::*"]])
def test_a_selection_keeps_the_chain_through_untraced_tasks(selection):
    write_relay()
    assert report(*selection, "--dot", "a-*.dot", ".")["critical_path"]["tasks"] == 2


def test_a_task_that_asks_to_be_run_again_is_one_task():
    trace = Trace()
    work, worker = trace.type("app::work", "trc{int16_t}", 2), trace.stream(WORKER)
    for index, (id, result) in enumerate([(0, 0), (1, -1), (1, -1), (1, 0), (2, 0)]):
        worker.span(work, 100 * index, 100 * index + 90, id, 1, at_end=struct.pack("<h", result))
    Path("a-0.dot").write_text("digraph G {" + "".join(node("work", 1, id) for id in range(3)) +
                               "work_1_0 -> work_1_1 -> work_1_2 }")
    figures = report("--dot", "a-0.dot", trace.write("a-0.prof"))
    assert (figures["tasks"], figures["critical_path"]["tasks"]) == (3, 3)
    assert figures["critical_path_ns"] == 450


def test_a_dtd_task_that_begins_late_is_not_blamed_on_the_machine():
    trace = Trace()
    trace.type("dtd_data_flush")
    work, worker = trace.type("work", "tcid{int32_t}", 4), trace.stream(WORKER)
    for id in range(2):
        worker.span(work, 20_000_000 * id, 20_000_000 * id + 1000, id, 1)
    Path("a-0.dot").write_text(
        "digraph G {" + node("work", 1, 0) + node("work", 1, 1) + "work_1_0 -> work_1_1 }")
    figures = report("--dot", "a-0.dot", trace.write("a-0.prof"))
    assert figures["bound"] == "unexplained" and "inserted late" in figures["verdict"]
    assert not figures["critical_path"]["complete"]


def test_ranks_that_each_run_a_taskpool_by_themselves():
    for rank in range(3):
        trace = Trace(rank)
        work, worker = trace.type("app::work"), trace.stream(WORKER)
        for id in range(2):
            worker.span(work, 100 * id, 100 * id + 10 * (rank + 1), id, 1)
        trace.write(f"a-{rank}.prof")
        Path(f"a-{rank}.dot").write_text(
            f"digraph G {{ {node('work', 1, 0)} work_1_0 -> work_1_1 {node('work', 1, 1)} }}")
    run("prof2h5", "--dot", "a-*.dot", "-o", "a.h5", ".")
    with h5py.File("a.h5") as file:
        assert sorted(file["links"]["from", "to"].tolist()) == [(0, 1), (2, 3), (4, 5)]


@needs_shared
def test_the_path_of_qr():
    expected = json.loads((TRACES / "qr/path.json").read_text())
    path = report("--dot", TRACES / "qr/qr-0.dot", TRACES / "qr/qr-0.prof")["critical_path"]
    assert {key: path[key] for key in expected} == expected


@needs_shared
def test_the_timed_taskpool_of_cholesky():
    figures = report(TRACES / "potrf")
    timed = figures["taskpools"][0]["taskpool"]
    assert report("--taskpool", timed, TRACES / "potrf")["tasks"] == 816
    assert {"name": "PARAM_NB", "value": 250} in figures["figures"]


@pytest.mark.parametrize("last_end_first", [False, True])
def test_a_gpu_task_is_one_span_on_its_device(last_end_first):
    """A worker that finds the device in use ends the task while its kernel still runs."""
    trace = Trace()
    driving, gemm, move = trace.type("gpu"), trace.type("potrf::gemm"), trace.type("movein")
    worker, device = trace.stream(WORKER), trace.stream("GPU 0-0")
    for id in range(10):
        at = 1000 * id
        worker.begin(gemm, at, id, 1)
        worker.end(gemm, at + 5, id, 1, flags=RESCHEDULED)
        if not last_end_first:
            worker.span(driving, at + 6, at + 600)
        device.begin(move, at + 7, id, 0)
        device.span(gemm, at + 10, at + 510, id, 1)
        worker.end(gemm, at + (20 if last_end_first else 601), id, 1)
    worker.span(gemm, 20000, 20100, 10, 1)
    figures = report(trace.write("a-0.prof"))
    assert (figures["tasks"], figures["work_ns"], figures["lost"]["any"]) == (11, 5100, False)
    assert [row["tasks"] for row in figures["streams"]] == [1, 10]


@pytest.mark.parametrize("order", "<>")
def test_a_trace_from_before_release_3(order):
    for rank in range(2):
        trace = Trace(rank, order=order)
        trace.nb_ranks = 2
        gemm = trace.type("gemm", "data_collection_unique_key{uint64_t};k{int64_t}", 16)
        worker, payload = trace.stream(WORKER), struct.pack(order + "Qq", 0, 7)
        worker.begin(gemm, 10, 3, 1, payload)
        worker.span(gemm, 12, 48, 3, 1)
        worker.end(gemm, 50, 3, 1)
        trace.write(f"a-{rank}.prof-aB3xY{rank}")
    figures = report(".")
    assert (counts(figures), figures["work_ns"]) == ({"gemm": 2}, 80)
    assert "0/0 k=7" in shown(".")
    assert "rank 1 is missing" in run("dbpreader", "check", "a-0.prof-aB3xY0", status=3).stderr


def test_a_flush_of_release_3_is_one_task_of_the_graph():
    trace = Trace()
    work, flush = trace.type("work", "tcid{int32_t}", 4), trace.type("dtd_data_flush")
    worker = trace.stream(WORKER)
    worker.span(work, 0, 100, 0, 1)
    worker.begin(flush, 100, 1, 1)
    worker.span(flush, 102, 108, 1, 1)
    worker.end(flush, 110, 1, 1)
    Path("a-0.dot").write_text("digraph G {" + node("work", 1, 0) +
                               node("parsec_dtd_data_flush", 1, 1) +
                               "work_1_0 -> parsec_dtd_data_flush_1_1 }")
    figures = report("--dot", "a-0.dot", trace.write("a-0.prof"))
    assert (figures["tasks"], figures["critical_path_ns"]) == (2, 110)


@needs_shared
def test_chameleon_on_cpus():
    folder = TRACES / "chameleon-cpu"
    run("dbpreader", "check", folder)
    figures = report("--dot", folder / "spotrf.dot", folder)
    assert counts(figures) == {"splgsy": 10, "potrf": 4, "Trsm": 6, "syrk": 6, "gemm": 4}
    assert figures["critical_path"]["tasks"] == 8 and figures["lost"]["unrecorded_tasks"] == 0


@needs_shared
def test_chameleon_on_gpus():
    """A Cholesky of 20 by 20 tiles."""
    run("dbpreader", "check", TRACES / "chameleon-gpu")
    figures = report(TRACES / "chameleon-gpu")
    assert counts(figures) == {"dplgsy": 210, "potrf": 20, "Trsm": 190, "syrk": 190, "gemm": 1140}
    assert [row["role"] for row in figures["streams"]].count("device") == 6


def test_a_killed_run_with_its_graph():
    """gemm(m, n) has the id 5 m + n - 6, and the graph defines only the tasks that finished. The
    one finished syrk is not enough to tell which the open one is."""
    scene = Run()
    gemm, syrk = scene.type("gemm"), scene.type("syrk")
    first, second = scene.stream(), scene.stream()
    graph = "digraph G {\n" + node("syrk", 1, 0, 0, 0) + "syrk_1_0_0 -> syrk_1_1_1\n"
    for index, (m, n) in enumerate([(1, 1), (1, 2), (2, 1)]):
        first.span(gemm, 1000 * index, 1000 * index + 900, 5 * m + n - 6)
        graph += node("gemm", 1, 5 * m + n - 6, m, n)
    graph += "gemm_1_2_1 -> gemm_1_3_4\ngemm_1_2_1 -> gemm_1_4_3\n"
    first.event(BEGIN, gemm, 5000, 13)
    second.span(syrk, 0, 900, 0)
    second.event(BEGIN, syrk, 5000, 6)
    Path("run-0.dot").write_text(graph)
    arguments = "--dot", "run-0.dot", *scene.record(killed=True)
    figures = report(*arguments, status=3)
    assert {row["type"]: row["name"] for row in figures["open_spans"]} == {
        "gemm": "gemm(3, 4)", "syrk": None}
    assert figures["messages"] == [] and figures["lost"]["unfinished_tasks"] == 3
    said = shown(*arguments, status=3)
    assert "gemm(3, 4)" in said and "Events are missing" not in said and "Lost" not in said
