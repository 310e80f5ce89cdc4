"""Who waits for whom and for how long, who is to blame, and the efficiencies, in runs with fixed
times. Each expected figure is worked out from the times that the test gives."""

import pytest
from simulation import MS, STATES, TICK, Program, nearly, rounded

ARRIVALS = [30, 10, 60, 20]
SITE = "solve (app.c:10)"


def ms(*times):
    return [time * MS for time in times]


def states(result, state):
    return [row[f"{state}_ns"] for row in result["states"]]


def waits_at(result, where):
    row, = [row for row in result["waits"] if row["where"] == where]
    return row


def summary(row):
    return row["kind"], row["count"], row["wait_ns"], row["transfer_ns"], row["bytes"]


def all_finish_together(program, time=100 * MS):
    """So that nobody waits at the exit."""
    program.work([program.begin + time - rank.clock for rank in program.ranks])
    return program.exit()


# ---- Collective calls ----

PATTERNS = [("Allreduce", -1, [30, 50, 0, 40]),
            ("Bcast", 0, [0, 20, 0, 10]),
            ("Bcast", 1, [0, 0, 0, 0]),
            ("Reduce", 3, [0, 0, 0, 40]),
            ("Reduce", 2, [0, 0, 0, 0]),
            ("Scan", -1, [0, 20, 0, 40])]


@pytest.mark.parametrize("as_1_0_0", [False, True])
@pytest.mark.parametrize("name, root, waiting", PATTERNS)
def test_a_collective_call_waits_by_its_pattern(name, root, waiting, as_1_0_0):
    program = Program(4, as_1_0_0=as_1_0_0)
    program.work(ms(*ARRIVALS))
    program.collective(name, SITE, root, transfer=2 * MS, size=64)
    result = all_finish_together(program).diagnose()
    assert states(result, "waiting") == ms(*waiting)
    assert states(result, "transfer") == ms(2, 2, 2, 2)
    row = waits_at(result, f"MPI_{name}" if as_1_0_0 else f"MPI_{name} in {SITE}")
    assert summary(row) == ("collective", 4, sum(waiting) * MS, 8 * MS, 256)


def test_a_rank_waits_only_for_its_neighbours():
    program = Program(4)
    program.connect([[1], [0], [3], [0, 1]])
    program.work(ms(*ARRIVALS))
    # Ranks 0, 1 and 3 are still in the call when rank 2 arrives, which they do not need.
    program.collective("Neighbor_alltoall", SITE, transfer=35 * MS)
    result = all_finish_together(program).diagnose()
    assert states(result, "waiting") == ms(0, 20, 0, 10)
    assert states(result, "transfer") == ms(35, 35, 35, 35)


@pytest.mark.parametrize("as_1_0_0", [False, True])
@pytest.mark.parametrize("name, root, waiting", [("Allreduce", -1, [15, 35, 0, 25]),
                                                 ("Bcast", 0, [0, 5, 0, 0]),
                                                 ("Reduce", 3, [0, 0, 0, 25])])
def test_a_non_blocking_call_arrives_at_its_start_and_waits_at_its_end(name, root, waiting,
                                                                       as_1_0_0):
    program = Program(4, as_1_0_0=as_1_0_0)
    program.work(ms(*ARRIVALS))
    program.collective(name, SITE, root, transfer=MS, meanwhile=ms(15, 15, 15, 15))
    result = all_finish_together(program).diagnose()
    assert states(result, "waiting") == ms(*waiting)
    row = waits_at(result, "MPI_Wait" if as_1_0_0 else f"MPI_Wait in after_{SITE}")
    assert (row["wait_ns"], row["transfer_ns"]) == (sum(waiting) * MS, 4 * MS)


@pytest.mark.parametrize("as_1_0_0", [False, True])
def test_each_communicator_counts_its_own_meetings(as_1_0_0):
    program = Program(4, as_1_0_0=as_1_0_0)
    for _ in range(3):
        program.work(ms(10, 30, 0, 0))
        program.collective("Barrier", SITE, members=[0, 1], communicator=1, transfer=TICK)
    program.work(ms(0, 0, 50, 45))
    program.collective("Barrier", SITE, members=[2, 3], communicator=2, transfer=TICK)
    program.collective("Barrier", SITE, transfer=TICK)
    result = all_finish_together(program).diagnose()
    assert states(result, "waiting") == rounded(ms(60, 0, 40, 45))


# ---- Messages ----

def test_a_late_sender():
    program = Program(2)
    sender, receiver = program.ranks
    program.work(ms(50, 10))
    receiver.receive(sender.send(receiver, "give (app.c:1)", 800), "take (app.c:2)", 3 * MS)
    row = waits_at(all_finish_together(program).diagnose(), "MPI_Recv in take (app.c:2)")
    assert summary(row) == ("late sender", 1, 40 * MS, 3 * MS, 800)


def test_a_message_that_is_already_there_is_only_transfer():
    program = Program(2)
    sender, receiver = program.ranks
    program.work(ms(10, 50))
    receiver.receive(sender.send(receiver, "give (app.c:1)"), "take (app.c:2)", 3 * MS)
    result = all_finish_together(program).diagnose()
    assert states(result, "waiting") == [0, 0]
    assert states(result, "transfer") == [TICK, 3 * MS]


def test_a_late_receiver():
    program = Program(2)
    sender, receiver = program.ranks
    program.work(ms(10, 50))
    message = sender.send(receiver, "give (app.c:1)", 800, until=receiver.clock, transfer=3 * MS)
    receiver.receive(message, "take (app.c:2)", 3 * MS)
    result = all_finish_together(program).diagnose()
    row = waits_at(result, "MPI_Send in give (app.c:1)")
    assert summary(row) == ("late receiver", 1, 40 * MS, 3 * MS, 800)
    assert (result["findings"][0]["ranks"], result["findings"][0]["lost_ns"]) == ([1], 40 * MS)


def test_a_probe_waits_for_the_message_that_the_next_call_receives():
    program = Program(2)
    sender, receiver = program.ranks
    program.work(ms(50, 10))
    message = sender.send(receiver, "give (app.c:1)")
    receiver.probe(message, "peek (app.c:2)")
    receiver.work(MS)
    receiver.receive(message, "take (app.c:3)", 3 * MS)
    result = all_finish_together(program).diagnose()
    assert summary(waits_at(result, "MPI_Probe in peek (app.c:2)"))[:4] == (
        "late sender", 1, 40 * MS, 0)
    assert summary(waits_at(result, "MPI_Recv in take (app.c:3)"))[2:4] == (0, 3 * MS)


# ---- Threads and devices ----

def test_barriers_and_locks():
    program = Program(uses_openmp=True)
    with program.parallel(4, "solve (app.c:9)") as team:
        team.loop(SITE, ms(*ARRIVALS))
        team.barrier(SITE)
        team.loop("solve (app.c:12)", ms(1, 2, 3, 4))
        team.critical("solve (app.c:14)", 10 * MS)
    result = program.exit().diagnose()
    assert summary(waits_at(result, f"omp barrier in {SITE}"))[:3] == ("barrier", 4, 120 * MS)
    assert summary(waits_at(result, "omp critical in solve (app.c:14)"))[:3] == (
        "lock", 3, (9 + 18 + 27) * MS)
    assert waits_at(result, "omp join in solve (app.c:9)")["wait_ns"] == (30 + 20 + 10) * MS


def test_the_host_waits_for_the_kernel_that_ends_last():
    program = Program()
    host, first, second = program.ranks[0], program.queue(), program.queue()
    host.enqueue(first, "long", 50 * MS)
    host.enqueue(second, "short", 20 * MS)
    host.work(10 * MS)
    host.finish(first, second)
    row = waits_at(program.exit().diagnose(), "finish in finish (app.c:2)")
    assert (row["kind"], row["wait_ns"]) == ("device", rounded(40 * MS))


# ---- Blame ----

def blamed(result):
    """The workers' time that each finding lost, by its ranks."""
    return {tuple(finding["ranks"]): finding["lost_ns"] for finding in result["findings"]}


def test_blame_goes_through_a_chain_of_waits_to_its_root():
    """Rank 3 waits for 2, which waits for 1, which waits for 0. Only rank 0 has more to do."""
    program = Program(4)
    program.work(ms(70, 10, 10, 10))
    for sender, receiver in zip(program.ranks, program.ranks[1:]):
        receiver.receive(sender.send(receiver, f"give (app.c:{receiver.rank})"), "take (app.c:9)")
    result = all_finish_together(program).diagnose()
    assert states(result, "waiting") == rounded(ms(0, 60, 60, 60))
    assert blamed(result) == {(0,): rounded(180 * MS)}
    assert "MPI_Send in give (app.c:1)" in result["findings"][0]["where"]


def test_blame_is_split_between_the_late_ranks_own_excess_and_its_waiting():
    """Rank 2 waits R = 90 ms for rank 1, which had D = 30 ms more to do, and waited W = 60 ms."""
    program = Program(3)
    first, second, third = program.ranks
    program.work(ms(70, 10, 10))
    second.receive(first.send(second, "give (app.c:1)"), "take (app.c:2)")
    second.work(30 * MS)
    third.receive(second.send(third, "forward (app.c:3)"), "take (app.c:2)")
    result = all_finish_together(program, 110 * MS).diagnose()
    assert blamed(result) == {(0,): rounded((60 + 60) * MS), (1,): rounded(30 * MS)}


def test_blame_is_split_between_places_by_their_excess():
    program = Program(uses_openmp=True)
    with program.parallel(2, "solve (app.c:9)") as team:
        team.loop("fluxes (app.c:10)", ms(10, 70))
        team.loop("even (app.c:20)", ms(15, 15))
        team.loop("sources (app.c:30)", ms(10, 40))
    findings = program.exit().diagnose()["findings"]
    assert [(finding["where"], finding["lost_ns"], finding["gain_ns"]) for finding in findings] == [
        ("loop fluxes (app.c:10)", 60 * MS, 30 * MS), ("loop sources (app.c:30)", 30 * MS, 15 * MS)]


def test_blame_stops_where_the_two_last_met():
    """Rank 0 was slower before the barrier, which is no excuse for rank 1 after it."""
    program = Program(2)
    program.work(ms(90, 10))
    program.collective("Barrier", "first (app.c:1)")
    program.work(ms(10, 50))
    program.collective("Barrier", "second (app.c:2)")
    assert blamed(program.exit().diagnose()) == {(0,): 80 * MS, (1,): 40 * MS}


def test_a_call_that_waits_for_nobody_does_not_hide_the_last_meeting():
    """The host waits for each kernel, and then works. So that work is what the device waits for."""
    program = Program()
    host, queue = program.ranks[0], program.queue()
    for _ in range(5):
        with host.call("Comm_rank", "prepare (app.c:5)"):
            host.spend("transfer", TICK)
        host.work(20 * MS)
        host.enqueue(queue, "kernel", 30 * MS)
        host.finish(queue)
    breakdown = program.exit().diagnose()["breakdown"]
    assert breakdown["device_starved_ns"] == rounded(100 * MS)


# ---- Efficiencies ----

def test_the_pop_efficiencies():
    """Useful times are 70 and 50 ms. The run takes 100 ms, and 90 on an instant network."""
    program = Program(2)
    for times in (ms(60, 20), ms(10, 30)):
        program.work(times)
        program.collective("Allreduce", SITE, transfer=5 * MS)
    assert program.exit().diagnose()["efficiency"] == {
        "parallel": nearly(60 / 100), "load_balance": nearly(60 / 70),
        "communication": nearly(70 / 100), "serialisation": nearly(70 / 90),
        "transfer": nearly(90 / 100), "mpi": None, "threads": None}


def test_a_hybrid_run_has_a_part_for_mpi_and_one_for_its_threads():
    """The ranks are outside MPI for 80 and 40 ms of 100, and the threads work for 45 on average."""
    program = Program(2, uses_openmp=True)
    for rank, times in enumerate([ms(80, 40), ms(40, 20)]):
        with program.parallel(2, "solve (app.c:9)", rank) as team:
            team.loop(SITE, times)
    program.collective("Allreduce", "solve (app.c:14)", transfer=20 * MS)
    efficiency = program.exit().diagnose()["efficiency"]
    assert (efficiency["parallel"], efficiency["mpi"], efficiency["threads"]) == nearly(
        (45 / 100, 60 / 100, 45 / 60))


def test_each_instant_has_one_state():
    program = Program(uses_openmp=True)
    program.ranks[0].profile(3 * MS)
    with program.parallel(2, "solve (app.c:9)", fork=2 * MS) as team:
        team.loop(SITE, ms(20, 40), stalled=ms(7, 0))
    primary = program.exit().diagnose()["states"][0]
    assert [primary[f"{state}_ns"] for state in STATES] == rounded(ms(20, 2, 13, 0, 3, 7))
