"""Generated runs with random sizes, noise and a planted cause. DIAGNOSIS_SEEDS says how many to try
of each kind, and a failure's name has its seed."""

import os
import random
from collections import namedtuple

import pytest
from simulation import MS, STATES, US, Program, TaskRuntime

SEEDS = range(int(os.environ.get("DIAGNOSIS_SEEDS", 3)))

Planted = namedtuple("Planted", "cause where ranks", defaults=[None])


class Plan(random.Random):
    """A program repeats some stages. In one of them, the flaw costs more than all the work does."""

    def __init__(self, flaw, seed):
        super().__init__(f"{flaw} {seed}")
        self.size, self.steps = self.randint(3, 9), self.randint(4, 12)
        self.unit, self.noise = self.choice([200 * US, 3 * MS, 50 * MS]), self.uniform(0, 0.04)
        self.stages = [(f"stage{i} (app.c:{10 * i + 10})", self.unit * self.uniform(0.5, 1.5))
                       for i in range(self.randint(1, 4))]
        self.site = self.choice(self.stages)[0] if flaw else None
        self.culprit = self.randrange(self.size)
        self.extra = sum(time for _, time in self.stages) * self.uniform(1, 3)

    def about(self, time):
        return max(round(time * self.uniform(1 - self.noise, 1 + self.noise)), 1)

    def each(self, time):
        return [self.about(time) for _ in range(self.size)]

    def only(self, worker):
        return [self.about(self.extra) * (other == worker) for other in range(self.size)]

    def schedule(self):
        return [(step, *stage) for step in range(self.steps) for stage in self.stages]


def plus(first, second):
    return [a + b for a, b in zip(first, second)]


def exchange(program, site, transfers):
    ranks = program.ranks
    for shift in (1, -1):
        sent = [rank.send(ranks[(rank.rank + shift) % len(ranks)], site) for rank in ranks]
        for rank, transfer in zip(ranks, transfers):
            rank.receive(sent[(rank.rank - shift) % len(ranks)], site, transfer)


def pass_token(program, plan, site):
    message = None
    for rank, following in zip(program.ranks, [*program.ranks[1:], None]):
        if message:
            rank.receive(message, site)
        rank.work(plan.about(plan.extra))
        message = rank.send(following or program.ranks[0], site)
    program.ranks[0].receive(message, site)


def mpi_program(flaw, plan):
    program = Program(plan.size)
    kinds = {site: plan.choice(["Allreduce", "Barrier", "halo"]) for site, _ in plan.stages}
    for step, site, time in plan.schedule():
        here = flaw if site == plan.site else None
        slow = {"fixed": plan.culprit, "moving": step % plan.size}.get(here)
        stalls = plan.only(plan.culprit if here == "stalled" else None)
        for rank, own, stall in zip(program.ranks, plus(plan.each(time), plan.only(slow)), stalls):
            rank.work(own, stall)
        transfer = plan.extra if here == "network" else plan.unit / 200
        if kinds[site] == "halo" and here != "moving":
            exchange(program, site, plan.each(transfer / 2))
        else:
            program.collective("Allreduce" if kinds[site] == "halo" else kinds[site], site,
                               transfer=plan.about(transfer))
        if here == "serial":
            program.work(plan.only(plan.culprit))
            program.collective("Bcast", f"after_{site}", plan.culprit, transfer=US)
        elif here == "token":
            pass_token(program, plan, f"after_{site}")
    return program.exit(), {
        None: None,
        "fixed": Planted("imbalance", plan.site, [plan.culprit]),
        "moving": Planted("imbalance", plan.site),
        "serial": Planted("serial", f"after_{plan.site}", [plan.culprit]),
        "token": Planted("critical_path", f"after_{plan.site}"),
        "network": Planted("communication", plan.site, list(range(plan.size))),
        "stalled": Planted("stalled_workers", plan.site, [plan.culprit])}[flaw]


def openmp_program(flaw, plan):
    program = Program(uses_openmp=True)
    for step, site, time in plan.schedule():
        here = flaw if site == plan.site else None
        slow = {"fixed": plan.culprit, "moving": step % plan.size}.get(here)
        if here == "serial":
            program.work([plan.about(plan.extra)])
        elif here == "profiler":
            program.ranks[0].profile(plan.about(plan.extra))
        fork = plan.about(plan.extra if here == "fork" else plan.unit / 200)
        with program.parallel(plan.size, site, fork=fork) as team:
            team.loop(site, plus(plan.each(time), plan.only(slow)),
                      plan.each(plan.extra) if here == "stalled" else None)
            if here == "single":
                team.barrier(site)
                team.single(site, plan.about(plan.extra), plan.randrange(plan.size))
            elif here == "critical":
                team.critical(site, plan.about(plan.extra / 2))
                team.loop(site, plan.each(time))
                team.critical(site, plan.about(plan.extra / 2))
    return program.exit(), {
        None: None,
        "fixed": Planted("imbalance", f"loop {plan.site}"),
        "moving": Planted("imbalance", f"loop {plan.site}"),
        "serial": Planted("serial", f"before parallel {plan.site}"),
        "single": Planted("serial", f"single {plan.site}"),
        "critical": Planted("contention", f"omp critical in {plan.site}"),
        "fork": Planted("runtime_overhead", plan.site),
        "stalled": Planted("stalled_workers", f"loop {plan.site}"),
        "profiler": Planted("profiler", "naming")}[flaw]


def task_program(flaw, plan):
    """Each stage has many tasks for every worker, which all need the whole stage before it."""
    ranks = 2 if flaw == "one_rank" else 1
    runtime, plan.steps = TaskRuntime(plan.size, ranks), 2
    gate = runtime.task("gate", US)
    for _, site, time in plan.schedule():
        here, name, width = flaw if site == plan.site else None, site.split()[0], 4 * plan.size
        overhead = plan.extra if here == "overhead" else plan.unit / 200
        done = [runtime.task(name, plan.about(time), [gate], rank, overhead=plan.about(overhead))
                for rank in range(ranks) for _ in range(width)]
        if here == "straggler":
            done.append(runtime.task(name, plan.about(4 * plan.extra), [gate]))
        for _ in range(width * (here == "one_rank")):
            done.append(runtime.task(name, plan.about(plan.extra), [gate], plan.culprit % 2))
        for _ in range(8 * (here == "chain")):
            done = [runtime.task("panel", plan.about(plan.extra / 2), done)]
        gate = runtime.task("gate", US, done)
    name = plan.site and plan.site.split()[0]
    return runtime, {
        None: None,
        "straggler": Planted("imbalance", name),
        "one_rank": Planted("imbalance", name, [plan.culprit % 2]),
        "chain": Planted("critical_path", "panel"),
        "overhead": Planted("runtime_overhead", name)}[flaw]


FLAWS = {mpi_program: "fixed moving serial token network stalled",
         openmp_program: "fixed moving serial single critical fork stalled profiler",
         task_program: "straggler one_rank chain overhead"}


def check_sums(job, result):
    """diagnose() has checked that the states and the parts add up, and the efficiencies multiply.
    Here they are also held against what the simulation knows."""
    workers, rows = len(job.threads), result["states"]
    assert len(rows) == workers and not any(row["absent_ns"] for row in rows)
    close = dict(abs=1e-4 * job.elapsed)
    for thread, row in zip(job.threads, rows):
        is_exact = isinstance(job, Program) and len(job.ranks) > 1
        for state in STATES if is_exact else ("own", "profiler", "stalled"):
            assert row[f"{state}_ns"] == pytest.approx(thread.states[state], **close), state
    own = sum(thread.states["own"] for thread in job.threads)
    lost = dict(result["breakdown"])
    assert lost.pop("work_ns") == pytest.approx(own / workers, **close)
    assert lost.pop("unexplained_ns") == pytest.approx(0, **close)
    assert sum(lost.values()) == pytest.approx(job.elapsed - own / workers, **close)
    for cause, time in lost.items():
        found = sum(f["lost_ns"] for f in result["findings"] if f"{f['cause']}_ns" == cause)
        assert found / workers <= time + close["abs"]
    longest = max(thread.states["own"] for thread in job.threads)
    assert result["efficiency"]["load_balance"] == pytest.approx(own / workers / longest, 1e-3)
    assert result["efficiency"]["communication"] == pytest.approx(longest / job.elapsed, 1e-3)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("simulate, flaw", [(simulate, flaw) for simulate, flaws in FLAWS.items()
                                            for flaw in (None, *flaws.split())])
def test_the_sums_hold_and_the_planted_cause_comes_first(simulate, flaw, seed):
    job, planted = simulate(flaw, Plan(flaw, seed))
    result = job.diagnose()
    check_sums(job, result)
    assert result["caveats"] == []
    if not planted:
        assert result["findings"] == []
        return
    first = result["findings"][0]
    assert first["cause"] == planted.cause, result["findings"]
    assert planted.where in first["where"].split(";")[0], first
    assert planted.ranks in (None, first["ranks"]), first
