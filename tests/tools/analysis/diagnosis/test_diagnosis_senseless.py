"""Random traces whose traits make no sense, and simulated programs with damaged events. The report
must not crash, and its sums must hold. DIAGNOSIS_SEEDS says how many to try of each kind."""

import json
import os
import random

import pytest
import simulation as sim
from harness import run
from report_tools import (BEGIN, COMMUNICATION, DEVICE, END, MARK, MESSENGER, NONE, READY, REGION,
                          RESUME, RUNTIME, SUSPEND, TASK, TRANSFER, WAIT, WORKER, Name)

SEEDS = range(int(os.environ.get("DIAGNOSIS_SEEDS", 12)))
FLAGS = [sim.SHUTDOWN, sim.STARTUP, sim.CALL, sim.PROFILER, sim.NONBLOCKING, sim.COMPLETES]
USUAL_TYPES = [
    (TASK, 0), (TASK, 0), (TASK, sim.THREAD), (TASK, sim.MEMBER), (REGION, 0), (REGION, sim.LOOP),
    (REGION, sim.SECTION), (WAIT, sim.LOCK), (WAIT, sim.BARRIER), (WAIT, sim.JOIN), (TRANSFER, 0),
    (WAIT, sim.CALL), (RUNTIME, 0), (RUNTIME, sim.PROFILER), (NONE, sim.NEIGHBOUR),
    *((RUNTIME, sim.CALL | sim.ALL_TO_ALL | end) for end in (sim.STARTUP, sim.SHUTDOWN)),
    *((COMMUNICATION, sim.CALL | traits) for traits in (
        0, sim.COMPLETES, sim.NONBLOCKING, sim.PROBE, sim.ALL_TO_ALL | sim.NONBLOCKING,
        *sim.PATTERNS.values()))]


class Senseless(sim.Job):
    def __init__(self, rng):
        super().__init__()
        self.rng, self.scale = rng, rng.choice([1, 3000, 200_000, 20 * sim.MS])
        self.kinds = [self.invent_type(i) for i in range(rng.choice([2, 4, 8, 20]))]
        self.taskpools, self.names = rng.choice([[-1], [1], [1, 2, 3, 4]]), []
        for rank in range(rng.randint(1, 4)):
            for number in range(rng.choice([1, 1, 2, 4])):
                self.add_thread(rank, number)
        for thread in self.threads:
            if rng.random() < 0.9:
                self.add_spans(thread, self.moment() // 4, 300 * self.scale, depth=0)
        for _ in range(rng.choice([0, 0, 3, 30]) if self.names else 0):
            self.add_links()
        if rng.random() < 0.6:
            begin = rng.choice([0, self.moment()])
            self.program = (begin, begin + self.moment())
        self.notes["recorder_clock_ns"] = rng.choice(["0", "20", "5000"])

    def moment(self):
        return self.rng.randrange(300) * self.scale

    def invent_type(self, number):
        rng = self.rng
        role, traits = rng.choice(USUAL_TYPES)
        if rng.random() < 0.3:
            role = rng.randrange(8)
            traits = rng.randrange(16) << 8 | sum(flag for flag in FLAGS if rng.random() < 0.2)
        fields = ("site", "peer", "communicator", "round", "bytes", "holder", "iterations")
        return (f"type f (a.c:{number})", role, traits, [f for f in fields if rng.random() < 0.8])

    def add_thread(self, rank, number):
        rng = self.rng
        thread = sim.Thread(self, rank, 0, rng.choice([WORKER] * 6 + [MESSENGER, DEVICE, DEVICE]))
        thread.notes = {key: "0" for key in ("device", "cpus", "worker") if rng.random() < 0.4}
        if rng.random() < 0.6:
            begin = rng.choice([0, self.moment()])
            thread.life = (begin, rng.choice([None, begin + self.moment()]), int(number == 0))
            times = sorted(begin + self.moment() for _ in range(rng.randrange(4)))
            thread.readings = [(time, (time - begin) // 3) for time in times]

    def add_spans(self, thread, time, until, depth):
        rng, stream = self.rng, thread.stream
        for _ in range(rng.choice([1, 3, 10]) if depth == 0 else rng.randrange(4)):
            name, role, traits, fields = rng.choice(self.kinds)
            values = {field: rng.choice([0, 0, 0, 1, 1, 2, -1, -2, 2**62]) for field in fields}
            if "site" in values:
                values["site"] = f"f (a.c:{rng.randrange(3)})"
            type, payload = self.define(name, role, traits, values)
            time += rng.choice([0, 0, 1, 10]) * self.scale
            end = time + rng.choice([0, 1, 5, 20, 100]) * self.scale
            end = max(min(end, until), time) if rng.random() < 0.9 else end
            id, first = rng.randrange(40), rng.choice([BEGIN] * 8 + [RESUME, MARK])
            taskpool = f"taskpool {self.taskpools[time // (80 * self.scale) % len(self.taskpools)]}"
            stream.events.append((time, taskpool))
            self.names.append(stream.event(first, type, time, id, rng.random() < 0.9 and payload))
            if depth < 3:
                self.add_spans(thread, time, end, depth + 1)
            mates = [other.stream for other in self.threads if other.rank == thread.rank]
            ender = rng.choice(mates) if rng.random() < 0.05 else stream
            ender.events.append((end, taskpool))
            if first != MARK and rng.random() < 0.97:
                ender.event(rng.choice([END] * 6 + [SUSPEND]), type, end, id)
            if rng.random() < 0.05:
                stream.event(READY, type, self.moment(), id)
            time = end

    def add_links(self):
        rng = self.rng
        source, target = rng.choice(self.names), rng.choice([*self.names, Name(0, 1000, 0)])
        home = rng.choice([thread for thread in self.threads if thread.rank == source.rank])
        home.stream.link(source, target, self.moment(), rng.randrange(2))
        sender, receiver, tag = rng.choice(self.threads), rng.choice(self.threads), next(self.ids)
        sender.stream.send(self.moment(), receiver.rank, tag)
        receiver.stream.receive(self.moment(), sender.rank, tag)


def blocked(rng):
    """A senseless run whose threads then enter waits that never end."""
    job = Senseless(rng)
    begin, kinds = 2000 * job.scale, rng.sample(USUAL_TYPES[7:], 3)
    for thread in job.threads:
        for role, traits in (TASK, sim.MEMBER), rng.choice(kinds):
            values = {field: rng.choice([0, 0, 1, 2, -1, -2])
                      for field in ("peer", "communicator", "round", "holder", "members")}
            type, payload = job.define(f"last {role} {traits}", role, traits, values)
            thread.stream.event(BEGIN, type, begin, next(job.ids) % 3, payload)
        thread.stream.event(MARK, type, begin + rng.choice([1000, 1000, 1000, 3000]) * sim.MS)
    return job


def damaged(rng):
    """A hybrid program, some of whose events are then dropped, doubled or moved."""
    job = sim.Program(rng.randint(1, 4), uses_openmp=rng.random() < 0.7)
    unit = rng.choice([3, 20 * sim.US, 100 * sim.MS])

    def times(count):
        return [rng.choice([0, 1, 1, 7]) * unit for _ in range(count)]

    job.connect([[rng.randrange(len(job.ranks))] for _ in job.ranks])
    queue = job.queue() if rng.random() < 0.2 else None
    for step in range(rng.randint(1, 8)):
        job.work(times(len(job.ranks)))
        first, second = rng.choice(job.ranks), rng.choice(job.ranks)
        second.receive(first.send(second, "send (a.c:1)"), "receive (a.c:2)", unit)
        if first.task:
            with job.parallel(rng.randint(2, 4), f"f (a.c:{step % 3})", first.rank) as team:
                team.loop("f (a.c:5)", times(4))
                rng.choice([team.critical, team.single])("f (a.c:6)", unit)
                team.run_tasks("task", times(rng.randrange(6)), unit // 3)
        if queue:
            job.ranks[0].enqueue(queue, "kernel", *times(1))
            job.ranks[0].finish(queue)
        job.collective(rng.choice(list(sim.PATTERNS)), "f (a.c:7)", first.rank, *times(1),
                       meanwhile=rng.choice([None, times(4)]))
    job.exit()
    share = rng.choice([0, 0.01, 0.1])
    for thread in job.threads:
        events = thread.stream.events
        events[:] = [(time, line) for time, line in events
                     for _ in range(rng.randrange(3) if rng.random() < share else 1)]
        if rng.random() < 0.2:
            del events[rng.randrange(len(events) + 1):]
    job.scale = max(job.elapsed // 300, 1)
    return job


def selection(rng, job):
    begin, end = sorted(rng.randrange(300) * job.scale for _ in range(2))
    names = rng.sample(sorted(job.types), (len(job.types) + 1) // 2)
    options = [("--from", f"{begin}ns"), ("--to", f"{end + 1}ns"), ("--ranks", "0"),
               ("--types", ",".join(names)), ("--taskpool", "1,3"), ("--align",)]
    return [word for option in options if rng.random() < 0.3 for word in option]


def check(*args):
    """A selection that the trace does not have is refused, and so is a prediction without links."""
    done = run("parsec-prof", "report", "--json", *args, status=None, timeout=60)
    assert done.returncode in (0, 1, 2, 3) and "Sanitizer" not in done.stderr, done.stderr
    if done.returncode in (1, 2):
        assert done.stderr and str(args[0]).startswith("--"), done.stderr
        return
    result = json.loads(done.stdout)
    elapsed, breakdown = result["elapsed_ns"], result["breakdown"]
    assert sum(breakdown.values()) == elapsed and min(breakdown.values()) >= 0
    for row in result["states"]:
        times = [row[f"{state}_ns"] for state in (*sim.STATES, "absent")]
        assert sum(times) == elapsed and min(times) >= 0, row
    assert all(0 <= (value or 0) <= 1 + 1e-5 for value in result["efficiency"].values())
    assert all(0 <= (finding["gain_ns"] or 0) <= elapsed for finding in result["findings"])
    assert all(min(row["wait_ns"], row["transfer_ns"]) >= 0 for row in result["waits"])
    assert all(row["elapsed_ns"] >= 0 for row in result["predictions"])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("make", [Senseless, blocked, damaged])
def test_the_sums_hold(make, seed):
    rng = random.Random(seed)
    job = make(rng)
    traces = job.record(killed=make is blocked or rng.random() < 0.25)
    check(*traces)
    check("--workers", "1,5", *traces)
    check(*selection(rng, job), *traces)
    for command in (["report", "--all"], ["diff", *make(rng).record("other"), "vs"]):
        done = run("parsec-prof", *command, *traces, status=None, timeout=60)
        assert done.returncode in (0, 3), done.stderr


def test_no_gain_exceeds_the_run_although_its_replay_does():
    check(*Senseless(random.Random(2501)).record())
