"""Each cause that has a repair, in a run with fixed times and in its repaired twin. The gain that
the first one's finding predicts must be the difference of their elapsed times."""

import pytest
from simulation import MS, TICK, US, Program, TaskRuntime, rounded

TWINS = []
ALL = [0, 1, 2, 3]


def twins(cause, where, ranks=(0,)):
    """For a function that simulates the program, or with a true argument, its repaired twin."""
    def add(simulate):
        TWINS.append(pytest.param(simulate, cause, where, ranks, id=simulate.__name__))
    return add


def spread(times, is_even):
    """Takes milliseconds."""
    return [sum(times) * MS // len(times) if is_even else time * MS for time in times]


def slow_one(slow):
    return [80 if worker == slow else 10 for worker in ALL]


def on_one(time, worker=0):
    return [time * (other == worker) for other in ALL]


def even_loop(program, time, place="update (app.c:50)", size=4):
    with program.parallel(size, place) as team:
        team.loop(place, [time] * size)


# ---- Imbalance and serial code ----

@twins("imbalance", "solve (app.c:10)", [2])
def one_slow_rank(repaired):
    program = Program(4)
    for _ in range(8):
        program.work(spread(slow_one(2), repaired))
        program.collective("Allreduce", "solve (app.c:10)", transfer=50 * US)
    return program.exit()


@twins("imbalance", "refine (app.c:30)", [1])
def one_rank_whose_first_thread_has_most_of_its_work(repaired):
    program = Program(2, uses_openmp=True)
    for _ in range(8):
        for rank, times in enumerate(([40, 40, 40], [100, 10, 10])):
            with program.parallel(3, "refine (app.c:30)", rank) as team:
                team.loop("refine (app.c:30)", spread(times, repaired))
        program.collective("Allreduce", "solve (app.c:10)")
    return program.exit()


@twins("imbalance", "solve (app.c:10)", ALL)
def each_rank_slow_in_turn(repaired):
    program = Program(4)
    for step in range(8):
        program.work(spread(slow_one(step % 4), repaired))
        program.collective("Allreduce", "solve (app.c:10)", transfer=50 * US)
    return program.exit()


@twins("imbalance", "solve (app.c:10)", [2])
def one_slow_rank_among_balanced_steps(repaired):
    program = Program(4)
    for _ in range(8):
        program.work([30 * MS] * 4)
        program.collective("Barrier", "assemble (app.c:5)")
        program.work(spread(slow_one(2), repaired))
        program.collective("Allreduce", "solve (app.c:10)")
    return program.exit()


@twins("imbalance", "solve (app.c:10)", [2])
def one_slow_rank_before_a_non_blocking_call(repaired):
    program = Program(4)
    for _ in range(8):
        program.work(spread(slow_one(2), repaired))
        program.collective("Allreduce", "solve (app.c:10)", transfer=TICK, meanwhile=[5 * MS] * 4)
    return program.exit()


@twins("imbalance", "solve (app.c:10)", [2])
def one_slow_rank_before_a_reduction_and_a_broadcast(repaired):
    program = Program(4)
    for _ in range(8):
        program.work(spread(slow_one(2), repaired))
        program.collective("Reduce", "solve (app.c:10)", root=0, transfer=TICK)
        program.collective("Bcast", "solve (app.c:11)", root=0, transfer=TICK)
    return program.exit()


@twins("imbalance", "exchange (app.c:20)", [1])
def one_slow_rank_in_a_halo_exchange(repaired):
    program = Program(4)
    for _ in range(8):
        program.work(spread(slow_one(1), repaired))
        for distance in (1, 3):
            sent = [rank.send(program.ranks[(rank.rank + distance) % 4], "exchange (app.c:20)")
                    for rank in program.ranks]
            for rank in program.ranks:
                rank.receive(sent[(rank.rank - distance) % 4], "exchange (app.c:21)")
    return program.exit()


@twins("imbalance", "solve (app.c:10)", [2])
def one_slow_rank_with_two_threads(repaired):
    program = Program(4, uses_openmp=True)
    for _ in range(8):
        for rank, time in enumerate(spread(slow_one(2), repaired)):
            with program.parallel(2, "solve (app.c:9)", rank) as team:
                team.loop("solve (app.c:10)", [time, time])
        program.collective("Allreduce", "solve (app.c:14)")
    return program.exit()


@twins("imbalance", "loop solve (app.c:10)")
def one_slow_thread(repaired):
    program = Program(uses_openmp=True)
    for _ in range(8):
        with program.parallel(4, "solve (app.c:9)", fork=20 * US) as team:
            team.loop("solve (app.c:10)", spread(slow_one(2), repaired))
        even_loop(program, 15 * MS)
    return program.exit()


@twins("imbalance", "solve (app.c:12)")
def each_thread_slow_in_turn(repaired):
    program = Program(uses_openmp=True)
    with program.parallel(4, "solve (app.c:9)") as team:
        for step in range(8):
            for thread, time in zip(team.threads, spread(slow_one(step % 4), repaired)):
                thread.work(time)
            team.barrier("solve (app.c:12)")
    return program.exit()


@twins("imbalance", "loop solve (app.c:10)", ALL)
def one_slow_thread_in_each_rank(repaired):
    program = Program(4, uses_openmp=True)
    for _ in range(8):
        for rank in ALL:
            with program.parallel(2, "solve (app.c:9)", rank) as team:
                team.loop("solve (app.c:10)", spread([10, 50], repaired))
        program.collective("Allreduce", "solve (app.c:14)")
    return program.exit()


@twins("imbalance", "tile")
def one_long_task_among_short_ones(repaired):
    runtime = TaskRuntime(4)
    start = runtime.task("start", 0)
    for time in spread([170] + [10] * 15, repaired):
        runtime.task("tile", time, [start])
    return runtime


@twins("imbalance", "tile", [0])
def tasks_mostly_on_one_rank(repaired):
    runtime = TaskRuntime(2, ranks=2)
    start = runtime.task("start", 0)
    for i in range(32):
        runtime.task("tile", 10 * MS, [start], rank=i % 2 if repaired else int(i >= 28))
    return runtime


@twins("serial", "write (app.c:30)", [3])
def one_rank_writes_for_all(repaired):
    program = Program(4)
    for _ in range(6):
        program.work([40 * MS] * 4)
        program.collective("Allreduce", "solve (app.c:10)")
        program.work(spread(on_one(100, 3), repaired))
        program.collective("Barrier", "write (app.c:30)")
    return program.exit()


@twins("serial", "read (app.c:3)")
def one_rank_reads_for_all(repaired):
    program = Program(4)
    program.work(spread(on_one(900), repaired))
    program.collective("Bcast", "read (app.c:3)", root=0)
    for _ in range(4):
        program.work([25 * MS] * 4)
        program.collective("Allreduce", "solve (app.c:10)")
    return program.exit()


@twins("serial", "take (app.c:21)", [1])
def a_slow_receiver(repaired):
    """No other rank runs the code before its call, so it is serial."""
    program = Program(2)
    sender, receiver = program.ranks
    for _ in range(8):
        program.work(spread([10, 50], repaired))
        message = sender.send(receiver, "give (app.c:20)", until=receiver.clock)
        receiver.receive(message, "take (app.c:21)")
    return program.exit()


@twins("serial", "update (app.c:50)")
def code_between_regions(repaired):
    program = Program(uses_openmp=True)
    for _ in range(5):
        if repaired:
            even_loop(program, 30 * MS, "prepare (app.c:40)")
        else:
            program.work([120 * MS])
        even_loop(program, 40 * MS)
    return program.exit()


@twins("serial", "single solve (app.c:15)")
def a_single_construct(repaired):
    program = Program(uses_openmp=True)
    with program.parallel(4, "solve (app.c:9)") as team:
        for step in range(8):
            team.loop("solve (app.c:10)", [20 * MS] * 4)
            team.barrier("solve (app.c:10)")
            if repaired:
                team.loop("solve (app.c:15)", [20 * MS] * 4)
                team.barrier("solve (app.c:15)")
            else:
                team.single("solve (app.c:15)", 80 * MS, step % 3)
    return program.exit()


# ---- Chains and locks ----

@twins("critical_path", "sweep (app.c:20)", None)
def a_chain_of_messages(repaired):
    """Each rank needs its neighbour's result. In the twin, that is sent before the work."""
    program, message = Program(4), None
    for step in range(20):
        rank, following = program.ranks[step % 4], program.ranks[(step + 1) % 4]
        if message:
            rank.receive(message, "sweep (app.c:18)")
        rank.work(0 if repaired else 40 * MS)
        message = rank.send(following, "sweep (app.c:20)") if step < 19 else None
        rank.work(40 * MS if repaired else 0)
    return program.exit()


@twins("critical_path", "panel")
def a_chain_of_tasks(repaired):
    runtime = TaskRuntime(4)
    last = first = runtime.task("start", 0)
    for _ in range(24):
        last = runtime.task("panel", 10 * MS, [first if repaired else last])
    return runtime


@twins("critical_path", "panel")
def a_chain_of_tasks_with_others_beside_it(repaired):
    runtime = TaskRuntime(4)
    last = first = runtime.task("start", 0)
    for _ in range(24):
        inputs = [first if repaired else last]
        last = runtime.task("panel", 10 * MS, inputs)
        for _ in range(2):
            runtime.task("update", 5 * MS, inputs)
    return runtime


@twins("contention", "omp critical in tally (app.c:12)")
def a_critical_section(repaired):
    program = Program(uses_openmp=True)
    with program.parallel(4, "tally (app.c:9)") as team:
        for _ in range(10):
            for thread in team.threads:
                thread.work(22 * MS if repaired else 2 * MS)
            if not repaired:
                team.critical("tally (app.c:12)", 20 * MS)
    return program.exit()


# ---- The network, the runtime, the kernel and the profiler ----

@twins("communication", "transpose (app.c:10)", ALL)
def large_collective_calls(repaired):
    program = Program(4)
    for _ in range(8):
        program.work([10 * MS] * 4)
        program.collective("Allreduce", "transpose (app.c:10)", size=1 << 24,
                           transfer=0 if repaired else 25 * MS)
    return program.exit()


@twins("communication", "exchange (app.c:21)", ALL)
def large_messages(repaired):
    program = Program(4)
    for _ in range(8):
        program.work([10 * MS] * 4)
        sent = [rank.send(program.ranks[rank.rank ^ 1], "exchange (app.c:20)", 1 << 24)
                for rank in program.ranks]
        for rank in program.ranks:
            rank.receive(sent[rank.rank ^ 1], "exchange (app.c:21)", TICK if repaired else 25 * MS)
    return program.exit()


@twins("runtime_overhead", "tiny")
def costly_scheduling(repaired):
    runtime = TaskRuntime(4)
    first = runtime.task("start", 0)
    for i in range(400):
        runtime.task("tiny", 20 * US, [first], overhead=0 if repaired or i >= 396 else 60 * US)
    return runtime


@twins("runtime_overhead", "update (app.c:50)")
def costly_forks(repaired):
    program = Program(uses_openmp=True)
    for _ in range(200):
        with program.parallel(4, "update (app.c:50)", fork=0 if repaired else 60 * US) as team:
            team.loop("update (app.c:50)", [20 * US] * 4)
    return program.exit()


@twins("runtime_overhead", "factorise (app.c:9)")
def a_creator_that_cannot_keep_up(repaired):
    """In the twin, making tasks costs nothing, so all the threads run them."""
    program = Program(uses_openmp=True)
    with program.parallel(4, "factorise (app.c:9)") as team:
        if repaired:
            team.loop("factorise (app.c:10)", [150 * 8 * US] * 4)
        else:
            team.run_tasks("tile (app.c:12)", [8 * US] * 600, creation=10 * US)
    return program.exit()


@twins("stalled_workers", "loop solve (app.c:10)")
def four_threads_on_one_core(repaired):
    program = Program(uses_openmp=True)
    for _ in range(4):
        with program.parallel(4, "solve (app.c:9)") as team:
            team.loop("solve (app.c:10)", [25 * MS] * 4, None if repaired else [75 * MS] * 4)
    return program.exit()


@twins("stalled_workers", "solve (app.c:10)", [1])
def one_rank_on_a_busy_core(repaired):
    program = Program(4)
    for _ in range(4):
        for rank in program.ranks:
            rank.work(25 * MS, stalled=25 * MS if rank.rank == 1 and not repaired else 0)
        program.collective("Allreduce", "solve (app.c:10)")
    return program.exit()


@twins("profiler", "naming")
def the_profiler_names_a_construct(repaired):
    program = Program(uses_openmp=True)
    for _ in range(3):
        if not repaired:
            program.ranks[0].profile(30 * MS)
        even_loop(program, 10 * MS)
    return program.exit()


# ---- Devices ----

@twins("device_starved", "start_kernel (app.c:1)")
def the_host_prepares_each_batch(repaired):
    """In the twin, all the host's code runs while the device is busy."""
    program = Program()
    host, queue = program.ranks[0], program.queue()
    for _ in range(10):
        host.work(0 if repaired else 20 * MS)
        host.enqueue(queue, "kernel", 30 * MS)
        host.work(20 * MS if repaired else 0)
        host.finish(queue)
    return program.exit()


@twins("device_transfer", "upload")
def copies_between_kernels(repaired):
    """In the twin, the copies go through a queue of their own."""
    program = Program()
    host, queue, other = program.ranks[0], program.queue(), program.queue()
    for _ in range(10):
        host.copy(other if repaired else queue, "upload", 20 * MS)
        host.enqueue(queue, "kernel", 30 * MS)
    host.finish(queue, other)
    return program.exit()


@twins("runtime_overhead", "kernel")
def costly_launches(repaired):
    program = Program()
    host, queue = program.ranks[0], program.queue()
    for _ in range(300):
        host.enqueue(queue, "kernel", 2 * US, cost=0 if repaired else 8 * US)
    host.finish(queue)
    return program.exit()


@pytest.mark.parametrize("simulate, cause, where, ranks", TWINS)
def test_the_gain_is_what_the_repair_saves(simulate, cause, where, ranks):
    flawed, repaired = simulate(False), simulate(True)
    first = flawed.diagnose()["findings"][0]
    assert first["cause"] == cause and where in first["where"], first
    assert ranks is None or first["ranks"] == list(ranks), first
    assert first["gain_ns"] == rounded(flawed.elapsed - repaired.elapsed), first
    assert repaired.diagnose()["findings"] == []


def test_two_flaws_each_have_their_own_gain():
    def simulate(is_even, transfer):
        program = Program(4)
        for _ in range(8):
            program.work(spread(slow_one(2), is_even))
            program.collective("Allreduce", "solve (app.c:10)", transfer=transfer)
        return program.exit()

    flawed = simulate(False, 30 * MS)
    assert [(f["cause"], f["gain_ns"]) for f in flawed.diagnose()["findings"]] == [
        ("imbalance", flawed.elapsed - simulate(True, 30 * MS).elapsed),
        ("communication", flawed.elapsed - simulate(False, 0).elapsed)]
