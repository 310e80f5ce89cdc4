"""Runs with fixed times in which one cause could be taken for another."""

from report_tools import COMMUNICATION, RUNTIME, US, Run
from simulation import CALL, MS, STARTUP, Program


def pass_token(program, time):
    message = None
    for thread, following in zip(program.ranks, [*program.ranks[1:], None]):
        if message:
            thread.receive(message, "sweep (app.c:3)")
        thread.work(time)
        message = following and thread.send(following, "sweep (app.c:5)")


def causes(program):
    return [(row["cause"], row["ranks"]) for row in program.exit().diagnose()["findings"]]


def test_the_last_stage_of_a_wavefront_is_a_part_of_its_chain():
    program = Program(4)
    for _ in range(5):
        pass_token(program, 10 * MS)
        program.collective("Allreduce", "residual (app.c:9)")
    assert [cause for cause, _ in causes(program)] == ["critical_path"]


def test_one_ranks_code_between_two_meetings_is_not():
    program = Program(4)
    for _ in range(5):
        pass_token(program, 10 * MS)
        program.collective("Allreduce", "residual (app.c:9)")
    program.work([40 * MS, 0, 0, 0])
    program.collective("Barrier", "checkpoint (app.c:20)")
    first, second = causes(program)
    assert (first[0], second) == ("critical_path", ("serial", [0]))


def test_a_master_that_is_slow_to_deal_out_work_is_serial():
    program = Program(4)
    master, *workers = program.ranks
    for item in range(30):
        master.work(20 * MS)
        worker = workers[item % 3]
        worker.receive(master.send(worker, "deal (app.c:5)"), "serve (app.c:15)")
        worker.work(20 * MS)
    first = program.exit().diagnose()["findings"][0]
    assert (first["cause"], first["ranks"]) == ("serial", [0]) and "deal" in first["where"]
    assert abs(first["gain_ns"] - (620 - 300) * MS) < 20 * MS


def test_messages_before_the_last_rank_has_started_make_no_cycle():
    played = Run()
    start = played.type("start", RUNTIME, flags=CALL | STARTUP)
    call = played.type("call", COMMUNICATION, flags=CALL)
    one, two, late = (played.stream(rank) for rank in range(3))
    for stream, end in ((one, 10), (two, 10), (late, 1000)):
        stream.span(start, 0, end * US)
        stream.span(call, 2000 * US, 2001 * US)
    for turn in range(4):
        (sender, receiver), time = ((one, two), (two, one))[turn % 2], (100 + 100 * turn) * US
        sender.span(call, time, time + 2 * US)
        sender.send(time + US, receiver.rank)
        receiver.span(call, time, time + 9 * US)
        receiver.receive(time + 8 * US, sender.rank)
    one.span(call, 1500 * US, 1502 * US)
    one.send(1501 * US, 2)
    late.span(call, 1600 * US, 1602 * US)
    late.receive(1601 * US, 0)
    result = played.report()
    assert (result["lost"]["cyclic_links"], result["critical_path_ns"]) == (0, 1000 * US)
