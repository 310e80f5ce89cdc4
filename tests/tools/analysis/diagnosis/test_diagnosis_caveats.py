"""Each reason that the report has to doubt itself, in a run with fixed times that gives it."""

import pytest
from simulation import MS, WAIT, Program, TaskRuntime, caveats, diagnose

SITE = "solve (app.c:10)"


def slow_rank(**options):
    program = Program(4, **options)
    for _ in range(5):
        program.work([10 * MS, 10 * MS, 80 * MS, 10 * MS])
        program.collective("Allreduce", SITE)
    return program.exit()


def chain(length=10, **options):
    runtime, last = TaskRuntime(2), []
    for step in range(length):
        last = [runtime.task("panel", 10 * MS, last, **(options if step else {}))]
    return runtime


def check_in_verdict(result, kind):
    text, = [caveat["text"] for caveat in result["caveats"] if caveat["kind"] == kind]
    assert caveats(result)[kind] and text in result["verdict"]
    return text


@pytest.mark.parametrize("simulate", [slow_rank, chain])
def test_a_whole_trace_has_no_caveat(simulate):
    assert simulate().diagnose()["caveats"] == []


def test_release_1_0_0_gives_the_same_finding_without_its_line():
    old, new = (slow_rank(as_1_0_0=is_old).diagnose() for is_old in (True, False))
    for result in (old, new):
        first, = result["findings"]
        assert (first["cause"], first["ranks"], first["lost_ns"], first["gain_ns"]) == (
            "imbalance", [2], 5 * 210 * MS, 5 * 52.5 * MS)
        assert "MPI_Allreduce" in first["where"]
    assert caveats(old) == {"no_start": False}


def test_release_1_0_0_shows_an_uneven_loop():
    program = Program(uses_openmp=True, as_1_0_0=True)
    for _ in range(5):
        with program.parallel(4, "solve (app.c:9)") as team:
            team.loop(SITE, [10 * MS, 10 * MS, 80 * MS, 10 * MS])
    first = program.exit().diagnose()["findings"][0]
    assert (first["cause"], first["where"], first["gain_ns"]) == (
        "imbalance", f"loop {SITE}", 5 * 52.5 * MS)


def test_ranks_that_are_not_there():
    result = diagnose("--ranks", "0,1", *slow_rank().record()[:2])
    assert "2 ranks" in check_in_verdict(result, "untraced_ranks")
    assert result["bound"] == "unexplained" and result["breakdown"]["communication_ns"] == 0


@pytest.mark.parametrize("idle, is_trusted", [(MS, True), (1.25 * MS, False)])
def test_no_gains_or_predictions_if_the_replay_is_over_a_tenth_off(idle, is_trusted):
    """Nothing explains 9 gaps between 10 tasks of 10 ms: they are 8.3% or 10.1% of the run."""
    result = chain(idle=int(idle)).diagnose("--workers", 4)
    assert result["findings"][0]["cause"] == "critical_path"
    assert ("replay" not in caveats(result)) == is_trusted
    assert bool(result["predictions"]) == is_trusted
    assert any(finding["gain_ns"] for finding in result["findings"]) == is_trusted
    if not is_trusted:
        assert "takes 100 ms and not 111 ms" in check_in_verdict(result, "replay")


def test_ready_tasks_that_do_not_run_need_the_schedulers_figures():
    check_in_verdict(chain(idle=10 * MS).diagnose(), "no_scheduling")


def test_no_predictions_for_a_runtime_that_does_not_share_its_tasks():
    runtime = TaskRuntime(4)
    first = runtime.task("start", 0, worker=0)
    for _ in range(20):
        runtime.task("tile", 10 * MS, [first], worker=0)
    result = runtime.diagnose("--workers", 8)
    assert "predictions" in caveats(result) and not result["predictions"]


def test_a_selection():
    runtime = chain()
    runtime.task("other", 50 * MS)
    check_in_verdict(diagnose("--types", "panel", *runtime.record()), "selection")


def test_no_links():
    runtime = TaskRuntime(2)
    runtime.task("long", 100 * MS)
    runtime.task("short", 10 * MS)
    check_in_verdict(runtime.diagnose(), "no_links")


def test_links_to_a_task_without_a_span():
    runtime = chain()
    runtime.task("tile", 10 * MS, [runtime.unrecorded("forgotten")])
    assert "missing_links" in caveats(runtime.diagnose())


def test_tasks_that_a_filter_left_out():
    runtime = chain()
    runtime.notes["profile_exclude"] = "hidden"
    runtime.task("tile", 10 * MS, [runtime.unrecorded("hidden")])
    check_in_verdict(runtime.diagnose(), "hidden_tasks")


def test_links_that_form_a_cycle():
    runtime = TaskRuntime(2)
    first = runtime.task("panel", 10 * MS)
    second = runtime.task("panel", 10 * MS, [first])
    runtime.threads[0].stream.link(second.name, first.name, second.end)
    assert "cyclic_links" in caveats(runtime.diagnose())


def test_messages_that_arrive_before_they_leave():
    program = Program(2)
    sender, receiver = program.ranks
    program.work([50 * MS, 10 * MS])
    receiver.receive(sender.send(receiver, "give (app.c:1)")._replace(sent=0), "take (app.c:2)")
    assert "1 message" in check_in_verdict(program.exit().diagnose(), "clocks")


def test_a_wait_whose_releaser_is_a_guess():
    runtime = TaskRuntime(2)
    waiter = runtime.threads[0]
    first = runtime.task("start", MS, worker=1)
    done = runtime.task("child", 90 * MS, [first], worker=1)
    task = waiter.begin_task("parent")
    waiter.work(10 * MS)
    waiter.suspend()
    with waiter.span("wait", WAIT):
        waiter.wait_until(done.end)
    waiter.resume(task)
    waiter.work(9 * MS)
    waiter.end_task()
    runtime.elapsed = 100 * MS
    assert "81.0 ms" in check_in_verdict(runtime.diagnose(), "inferred_waits")


def test_what_the_recorder_knows_that_it_missed():
    program = slow_rank()
    program.notes["missed"] = "The second runtime is not supported."
    assert "second runtime" in check_in_verdict(program.diagnose(status=3), "missed")


def test_lost_events():
    runtime = chain()
    runtime.dropped = 5
    check_in_verdict(runtime.diagnose(status=3), "lost_events")


def test_a_run_that_was_killed():
    check_in_verdict(diagnose(*chain().record(killed=True), status=3), "unfinished")


def test_a_rank_that_only_deals_out_work():
    program = Program(4)
    dealer, *workers = program.ranks
    for _ in range(5):
        for worker in workers:
            dealer.receive(worker.send(dealer, "ask (app.c:1)"), "deal (app.c:2)")
            worker.receive(dealer.send(worker, "deal (app.c:3)"), "ask (app.c:4)")
            worker.work(20 * MS)
    result = program.exit().diagnose()
    assert "Rank 0" in check_in_verdict(result, "coordinator")
    assert result["bound"] == "work"
