"""The elapsed time, when each worker counts, and the phases, in runs with fixed times."""

import pytest
from converted import reference
from harness import needs_shared
from reading import peak_mb
from simulation import (MS, THREAD, TICK, Job, Program, TaskRuntime, Thread, caveats, diagnose,
                        nearly, rounded)


def present(result):
    return [result["elapsed_ns"] - row["absent_ns"] for row in result["states"]]


def even_region(program, size, time, place="solve (app.c:9)"):
    with program.parallel(size, place) as team:
        team.loop(place, [time] * size)


def test_the_whole_run_less_the_start_and_end_of_the_runtime():
    program = Program(2)
    program.work([10 * MS, 10 * MS])
    program.collective("Barrier", "solve (app.c:10)")
    program.work([90 * MS, 0])
    result = program.exit().diagnose()
    assert [result[f"{part}_ns"] for part in ("startup", "elapsed", "shutdown")] == [
        7 * MS, 100 * MS, 3 * MS]
    assert (result["findings"][0]["ranks"], result["findings"][0]["lost_ns"]) == ([0], 90 * MS)


def test_a_thread_counts_only_while_its_team_is_in_use():
    program = Program(uses_openmp=True)
    even_region(program, 8, MS, "warm_up (app.c:3)")
    for _ in range(4):
        even_region(program, 2, 25 * MS)
    result = program.exit().diagnose()
    assert present(result) == [101 * MS] * 2 + [MS] * 6
    assert (result["bound"], result["efficiency"]["parallel"]) == ("work", 1)


def test_serial_code_idles_the_team_around_it_and_no_larger_one():
    program = Program(uses_openmp=True)
    even_region(program, 8, MS, "warm_up (app.c:3)")
    even_region(program, 2, 20 * MS)
    program.work([60 * MS])
    even_region(program, 2, 20 * MS)
    first, = program.exit().diagnose()["findings"]
    assert (first["cause"], first["lost_ns"], first["gain_ns"]) == ("serial", 60 * MS, 30 * MS)


def test_serial_code_before_the_first_team_and_after_the_last_idles_it():
    program = Program(uses_openmp=True)
    program.work([60 * MS])
    even_region(program, 4, 10 * MS)
    program.work([200 * MS])
    result = program.exit().diagnose()
    assert present(result) == [270 * MS] * 4
    assert [(f["cause"], f["lost_ns"], f["gain_ns"]) for f in result["findings"]] == [
        ("serial", 600 * MS, 150 * MS), ("serial", 180 * MS, 45 * MS)]


def test_generations_of_threads_count_one_after_the_other():
    runtime = TaskRuntime(20)
    for number, thread in enumerate(runtime.threads):
        thread.clock = number // 2 * (10 * MS + TICK)
        thread.life = (thread.clock, thread.clock + 10 * MS, 0)
        runtime.task("job", 10 * MS, worker=number)
    result = runtime.diagnose()
    assert present(result) == [10 * MS] * 20
    assert (result["bound"], result["breakdown"]["work_ns"]) == ("work", 100 * MS)


def test_a_helper_thread_is_no_worker():
    program = Program(uses_openmp=True)
    helper = Thread(program, 0, 0)
    helper.notes["helper"], helper.life = "1", (0, None, 0)
    helper.begin_task("omp serial", THREAD)
    helper.work(5 * MS)
    helper.end_task()
    program.work([50 * MS])
    result = program.exit().diagnose()
    assert (present(result), result["bound"]) == ([50 * MS], "work")


@pytest.mark.parametrize("devices, efficiency", [("000", 1), ("012", 1 / 3)])
def test_a_device_is_one_worker_however_many_streams_it_has(devices, efficiency):
    program = Program()
    host, queues, last = program.ranks[0], [program.queue(name) for name in devices], []
    for step in range(9):
        last = [host.enqueue(queues[step % 3], "kernel", 10 * MS, last)]
    host.finish(*queues)
    result = program.exit().diagnose()
    assert sum(present(result)) == rounded(len(set(devices)) * 90 * MS)
    assert result["efficiency"]["parallel"] == nearly(efficiency)


def test_one_threads_loop_is_divisible():
    program = Program(uses_openmp=True)
    program.work([20 * MS])
    even_region(program, 1, 400 * MS)
    result = program.exit().diagnose("--workers", 4)
    assert result["bound"] == "work"
    assert result["predictions"][-1]["elapsed_ns"] == rounded(120 * MS)


def chain(runtime, name, length, time):
    last = []
    for _ in range(length):
        last = [runtime.task(name, time, last)]


def fan(runtime, name, width, time):
    first = runtime.task(name, 0)
    for _ in range(width):
        runtime.task(name, time, [first])


def test_a_warm_up_and_the_pause_after_it_are_not_in_the_verdict():
    runtime = TaskRuntime(4)
    chain(runtime, "warm_up", 10, 2 * MS)
    runtime.next_taskpool(pause=30 * MS)
    fan(runtime, "gemm", 40, 10 * MS)
    result = runtime.diagnose()
    assert [(phase["classes"], phase["tasks"], phase["end_ns"] - phase["begin_ns"], phase["bound"],
             phase["matters"]) for phase in result["phases"]] == [
        (["warm_up"], 10, 20 * MS, "critical_path", False), (["gemm"], 41, 100 * MS, "work", True)]
    assert (result["bound"], result["breakdown"]["outside_phases_ns"]) == ("work", 50 * MS)
    assert "phases" in caveats(result)


def test_the_verdict_is_on_all_the_phases_that_matter():
    runtime = TaskRuntime(4)
    fan(runtime, "gemm", 40, 10 * MS)
    runtime.next_taskpool(pause=30 * MS)
    chain(runtime, "panel", 20, 10 * MS)
    result = runtime.diagnose()
    assert [phase["bound"] for phase in result["phases"]] == ["work", "critical_path"]
    first, = result["findings"]
    assert (first["cause"], first["where"], first["lost_ns"], first["gain_ns"]) == (
        "critical_path", "panel", 600 * MS, 150 * MS)


@needs_shared
def test_a_real_factorisation_is_bound_by_the_work_of_its_last_taskpool():
    result = diagnose(*reference("potrf"))
    last = max(result["phases"], key=lambda phase: phase["work_ns"])
    assert (result["bound"], last["bound"], last["matters"]) == ("work", "work", True)
    assert last == [phase for phase in result["phases"] if "potrf" in phase["classes"][0]][-1]


def test_threads_that_follow_one_another_take_little_memory():
    job = Job()
    for begin in range(0, 2000 * MS, 2 * MS):
        thread = Thread(job, 0, begin)
        thread.life = (begin, begin + MS, 0)
        thread.begin_task("request")
        thread.work(MS)
        thread.end_task()
    traces = job.record()
    result = diagnose(*traces)
    assert present(result) == [MS] * 1000 and result["bound"] == "work"
    assert peak_mb("report", *traces, tool="parsec-prof") < 50
