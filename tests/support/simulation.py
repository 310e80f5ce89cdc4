"""Simulates MPI, OpenMP, task and device programs, and records what the backends would have.

A program is written in the order of cause and effect, and each step moves the clocks of the threads
that take part. So the elapsed time and each thread's states are known by construction, and a
repaired program is simply simulated again. All times are in nanoseconds.
"""

import json
import struct
from collections import Counter, namedtuple
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from time import monotonic_ns

import native
import pytest
from harness import run
from report_tools import (BEGIN, COMMUNICATION, DEVICE, END, MARK, NONE, REGION, RESUME, RUNTIME,
                          SPAWN, SUSPEND, TASK, TRANSFER, WAIT, WORKER, Name, Run, hexed)

US, MS = 1000, 1_000_000
TICK = 1  # what a call takes at least, so that its effects come after their causes

# The traits of parsec_prof/type.h.
SHUTDOWN, STARTUP, CALL, PROFILER, NONBLOCKING, COMPLETES = 4, 8, 16, 32, 64, 128
(THREAD, MEMBER, LOOP, SECTION, LOCK, BARRIER, JOIN, ALL_TO_ALL, FROM_ROOT, TO_ROOT, PREFIX,
 NEIGHBOURS, NEIGHBOUR, PROBE) = range(0x100, 0xF00, 0x100)

PATTERNS = {"Allreduce": ALL_TO_ALL, "Barrier": ALL_TO_ALL, "Bcast": FROM_ROOT, "Reduce": TO_ROOT,
            "Scan": PREFIX, "Neighbor_alltoall": NEIGHBOURS}
FIELDS_SINCE_1_0_0 = {"site", "round", "team", "holder"}
STATES = ("own", "runtime", "waiting", "transfer", "profiler", "stalled")

# The kinds of meta record in docs/format.md.
INFORMATION, LOSS, PROGRAM, LIFE, SCHEDULING = 7, 10, 13, 14, 15

Message = namedtuple("Message", "source tag sent size")
Done = namedtuple("Done", "name end")


class Thread:
    """A stream and its clock. `states` has the time that it has spent in each."""

    def __init__(self, job, rank, clock, role=WORKER):
        self.job, self.rank, self.clock = job, rank, clock
        self.stream = job.run.stream(rank, role)
        self.states, self.notes, self.readings = Counter(), {}, []
        self.life = None  # its begin, end and flags
        self.task = None  # the type and id of what it runs, and the kind of its first event
        self.queue = None  # on a device, its last command
        job.threads.append(self)

    def spend(self, state, time):
        self.states[state] += time
        self.clock += time

    def wait_until(self, time):
        self.spend("waiting", max(time - self.clock, 0))

    def work(self, time, stalled=0):
        """Runs own code, during which it also stands in the run queue for `stalled`."""
        self.readings.append((self.clock, self.states["stalled"]))
        self.spend("own", time)
        self.spend("stalled", stalled)
        self.readings.append((self.clock, self.states["stalled"]))

    @contextmanager
    def span(self, name, role, traits=0, **fields):
        type, payload = self.job.define(name, role, traits, fields)
        span = self.stream.event(BEGIN, type, self.clock, next(self.job.ids), payload)
        yield span
        self.stream.event(END, type, self.clock, span.id)

    def begin_task(self, name, traits=0):
        self.task = self.stream.event(BEGIN, self.job.define(name, TASK, traits)[0], self.clock,
                                      next(self.job.ids))
        return self.task

    def end_task(self):
        self.stream.event(END, self.task.type, self.clock, self.task.id)
        self.task = None

    def suspend(self):
        self.stream.event(SUSPEND, self.task.type, self.clock, self.task.id)
        return self.task

    def resume(self, task):
        self.task = self.stream.event(RESUME, task.type, self.clock, task.id)

    def profile(self, time):
        with self.span("parsec_prof naming", RUNTIME, PROFILER):
            self.spend("profiler", time)

    def call(self, name, site, traits=0, peer=-1, size=8, communicator=0, **fields):
        return self.span(f"MPI_{name}", COMMUNICATION, CALL | traits, peer=peer, bytes=size,
                         communicator=communicator, site=site, **fields)

    def send(self, to, site, size=8, until=0, transfer=TICK):
        """It blocks until the time `until`, and then for `transfer`."""
        message = Message(self.rank, next(self.job.ids), self.clock, size)
        with self.call("Send", site, peer=to.rank, size=size):
            self.stream.send(self.clock, to.rank, message.tag, size)
            self.wait_until(until)
            self.spend("transfer", transfer)
        return message

    def probe(self, message, site):
        with self.call("Probe", site, PROBE, message.source, 0):
            self.wait_until(message.sent)

    def receive(self, message, site, transfer=TICK):
        with self.call("Recv", site, peer=message.source, size=message.size):
            self.wait_until(message.sent)
            self.spend("transfer", transfer)
            self.stream.receive(self.clock, message.source, message.tag, message.size)

    def enqueue(self, queue, name, time, after=(), cost=TICK, role=TASK):
        """Gives a device's queue a kernel or a copy. The call takes `cost`."""
        with self.span("enqueue", RUNTIME, CALL, site=f"start_{name} (app.c:1)") as call:
            self.spend("runtime", cost)
            inputs = [*after, *filter(None, [queue.queue])]
            queue.wait_until(max([self.clock, *(done.end for done in inputs)]))
            with queue.span(name, role) as command:
                queue.spend("own" if role == TASK else "transfer", time)
            self.stream.link(call, command, self.clock, SPAWN)
            for done in inputs:
                self.stream.link(done.name, command, self.clock)
        queue.queue = Done(command, queue.clock)
        return queue.queue

    def copy(self, queue, name, time, after=()):
        return self.enqueue(queue, name, time, after, role=TRANSFER)

    def finish(self, *queues):
        with self.span("finish", WAIT, CALL, site="finish (app.c:2)"):
            self.wait_until(max(queue.clock for queue in queues))


class Team:
    """One execution of a parallel region. `threads` starts with the one that made it."""

    def __init__(self, threads, place, fork):
        self.threads, self.place, self.job = threads, place, threads[0].job
        self.number, self.rounds = next(self.job.ids), count()
        self.lock_free, self.holder = 0, -1
        primary = threads[0]
        self.serial, forked = primary.suspend(), primary.clock
        if fork:
            with primary.span("omp fork", RUNTIME):
                primary.spend("runtime", fork)
        for thread in threads:
            thread.wait_until(primary.clock)
            member = thread.begin_task(f"parallel {place}", MEMBER)
            primary.stream.link(self.serial, member, forked, SPAWN)

    def loop(self, place, times, stalled=None):
        for i, (thread, time) in enumerate(zip(self.threads, times)):
            with thread.span(f"loop {place}", REGION, LOOP, iterations=1000):
                thread.work(time, stalled[i] if stalled else 0)

    def single(self, place, time, index=0):
        with self.threads[index].span(f"single {place}", REGION, SECTION):
            self.threads[index].work(time)
        self.barrier(place)

    def critical(self, site, time):
        """Each thread passes through it, in the order of their arrival."""
        for thread in sorted(self.threads, key=lambda thread: thread.clock):
            if thread.clock < self.lock_free:
                task = thread.suspend()
                with thread.span("omp critical", WAIT, LOCK, site=site, holder=self.holder):
                    thread.wait_until(self.lock_free)
                thread.resume(task)
            thread.work(time)
            self.lock_free, self.holder = thread.clock, thread.stream.number

    def meet(self, name, kind, site):
        last, round = max(thread.clock for thread in self.threads), next(self.rounds)
        for thread in self.threads:
            with thread.span(name, WAIT, kind, team=self.number, round=round, site=site):
                thread.wait_until(last)

    def barrier(self, site):
        tasks = [thread.suspend() for thread in self.threads]
        self.meet("omp barrier", BARRIER, site)
        for thread, task in zip(self.threads, tasks):
            thread.resume(task)

    def run_tasks(self, name, times, creation):
        """The first thread takes `creation` to make each task, and the others run them."""
        creator, *others = self.threads
        members = [thread.suspend() for thread in others]
        type, payload = self.job.define("omp barrier", WAIT, BARRIER, dict(
            team=self.number, round=next(self.rounds), site=self.place))
        for thread, member in zip(others, members):
            thread.stream.event(BEGIN, type, thread.clock, member.id, payload)
        for time in times:
            creator.work(creation)
            thread, member = min(zip(others, members), key=lambda pair: pair[0].clock)
            thread.wait_until(creator.clock)
            thread.stream.event(SUSPEND, type, thread.clock, member.id)
            creator.stream.link(creator.task, thread.begin_task(name), creator.clock, SPAWN)
            thread.work(time)
            thread.end_task()
            thread.stream.event(RESUME, type, thread.clock, member.id)
        members.insert(0, creator.suspend())
        creator.stream.event(BEGIN, type, creator.clock, members[0].id, payload)
        last = max(thread.clock for thread in self.threads)
        for thread, member in zip(self.threads, members):
            thread.wait_until(last)
            thread.stream.event(END, type, last, member.id)
            thread.resume(member)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for thread in self.threads:
            thread.end_task()
        self.meet("omp join", JOIN, self.place)
        self.threads[0].resume(self.serial)


class Job:
    """What all kinds of program share. With `as_1_0_0`, the trace has only what that release had:
    no traits, sites or rounds, and nothing on the program's start or on its threads."""

    def __init__(self, as_1_0_0=False):
        self.run, self.as_1_0_0 = Run(), as_1_0_0
        self.types, self.strings, self.ids = {}, {}, count(1)
        self.threads, self.notes = [], {"recorder_clock_ns": "0"}
        self.program = None  # its start and exit
        self.elapsed, self.dropped = 0, 0

    def define(self, name, role, traits=0, fields=None):
        """Returns the type, and a payload with those fields. A site is text, all else a number."""
        fields = {field: value for field, value in (fields or {}).items()
                  if not (self.as_1_0_0 and field in FIELDS_SINCE_1_0_0)}
        site = fields.pop("site", None)
        layout = [f"{field}{{uint64_t}}" if field == "iterations" else f"{field}{{int64_t}}"
                  for field in fields]
        payload = struct.pack(f"={len(fields)}q", *fields.values())
        if site:
            layout.append("site{string}")
            payload += struct.pack("=q", self.strings.setdefault(site, len(self.strings) + 1))
        if name not in self.types:
            flags = 0 if self.as_1_0_0 else traits
            self.types[name] = self.run.type(name, role, ";".join(layout), flags)
        return self.types[name], payload

    def meta_records(self, rank, origin):
        for key, value in self.notes.items():
            yield INFORMATION, [-1], [key, value]
        if self.dropped:
            yield LOSS, [0, 0, self.dropped], []
        if self.program and not self.as_1_0_0:
            yield PROGRAM, [origin + time for time in self.program], []
        for thread in (thread for thread in self.threads if thread.rank == rank):
            number = thread.stream.number
            for key, value in thread.notes.items():
                yield INFORMATION, [number], [key, value]
            if self.as_1_0_0 or not thread.life:
                continue
            begin, end, flags = thread.life
            yield LIFE, [number, origin + begin, origin + end if end else 0, flags], []
            for time, stalled in dict([(begin, 0), *thread.readings]).items():
                yield SCHEDULING, [number, origin + time, time - begin - stalled, stalled,
                                   time == begin], []

    def record(self, name="run", killed=False):
        """Returns the traces. The player records the events, and the rest is added to its files."""
        ranks, origin = 1 + max(thread.rank for thread in self.threads), monotonic_ns() + 10**9
        paths = [Path(f"{name}-{rank}.prof") for rank in range(ranks)]
        for rank, path in enumerate(paths):
            lines = [*self.run.types, "taskpool -1"]
            lines += [f"string {hexed(text)} {handle}" for text, handle in self.strings.items()]
            lines.append(f"rank {rank} {ranks} {origin}")
            for stream, opening in self.run.streams:
                if stream.rank == rank:
                    lines.append(opening)
                    lines += [line for _, line in sorted(stream.events, key=lambda e: e[0])]
            run("report_player", input="\n".join([*lines, f"end {int(killed)}\n"]),
                env={"PARSEC_MCA_profile_filename": name}, status=-9 if killed else 0)
            if not killed:
                append_meta_records(path, list(self.meta_records(rank, origin)))
        return paths

    def diagnose(self, *flags, status=0):
        result = diagnose(*flags, *self.record(), status=status)
        assert result["elapsed_ns"] == self.elapsed
        return result


class Program(Job):
    """A whole program, whose `ranks` are its main threads. Several ranks start and end MPI."""

    def __init__(self, ranks=1, uses_openmp=False, **options):
        super().__init__(**options)
        self.ranks = [Thread(self, rank, 0) for rank in range(ranks)]
        self.rounds, self.pools, self.neighbours = Counter(), {}, None
        self.begin = 7 * MS if ranks > 1 else 0
        for thread in self.ranks:
            thread.life = (0, None, 1)
            if ranks > 1 and self.as_1_0_0:
                thread.clock = self.begin
            elif ranks > 1:
                with thread.span("MPI_Init", RUNTIME, CALL | STARTUP | ALL_TO_ALL):
                    thread.clock = self.begin
            if uses_openmp:
                thread.begin_task("omp serial", THREAD)
        if ranks > 1 and self.as_1_0_0:  # it had no span for MPI_Init, so a call marks the start
            self.collective("Barrier", None)

    def work(self, times):
        for thread, time in zip(self.ranks, times):
            thread.work(time)

    def connect(self, neighbours):
        """Gives the communicator a topology: for each rank, those that it receives from."""
        self.neighbours = neighbours
        for thread, sources in zip(self.ranks, neighbours):
            for peer in sources:
                type, payload = self.define("MPI_neighbor", NONE, NEIGHBOUR,
                                            dict(communicator=0, peer=peer))
                thread.stream.event(MARK, type, thread.clock, 0, payload)

    def awaited(self, pattern, rank, root, members):
        """The ranks without which `rank` cannot leave a collective call."""
        if pattern == NEIGHBOURS:
            return self.neighbours[rank]
        return {ALL_TO_ALL: members, FROM_ROOT: [root], TO_ROOT: members if rank == root else [],
                PREFIX: [other for other in members if other < rank]}[pattern]

    def collective(self, name, site, root=-1, transfer=0, size=8, members=None, communicator=0,
                   meanwhile=None):
        """With `meanwhile`, it is non-blocking, and each rank works so long before it waits."""
        members = members or range(len(self.ranks))
        pattern, arrivals = PATTERNS[name], [thread.clock for thread in self.ranks]
        fields = dict(peer=root, size=size, communicator=communicator,
                      round=self.rounds[communicator])
        self.rounds[communicator] += 1
        for thread in (self.ranks[rank] for rank in members):
            call = thread.call(name, site, pattern, **fields)
            if meanwhile:
                with thread.call(f"I{name.lower()}", site, pattern | NONBLOCKING,
                                 **fields) as start:
                    pass
                thread.work(meanwhile[thread.rank])
                call = thread.call("Wait", f"after_{site}", COMPLETES, size=0)
            with call as span:
                if meanwhile and not self.as_1_0_0:
                    thread.stream.link(start, span, thread.clock)
                for other in self.awaited(pattern, thread.rank, root, members):
                    thread.wait_until(arrivals[other])
                thread.spend("transfer", transfer)

    def parallel(self, size, place, rank=0, fork=0):
        primary = self.ranks[rank]
        pool = self.pools.setdefault(rank, [primary])
        while len(pool) < size:
            pool.append(Thread(self, rank, self.begin))
            pool[-1].life = (primary.clock, None, 0)
        return Team(pool[:size], place, fork)

    def queue(self, device="0", rank=0):
        queue = Thread(self, rank, self.begin, DEVICE)
        queue.notes["device"] = device
        return queue

    def exit(self):
        last = end = max(thread.clock for thread in self.ranks)
        self.elapsed = last - self.begin
        for thread in self.threads:
            if thread not in self.ranks or len(self.ranks) == 1:
                thread.wait_until(last)
                continue
            with thread.span("MPI_Finalize", RUNTIME, CALL | SHUTDOWN | ALL_TO_ALL):
                thread.wait_until(last)
                thread.clock = end = last + 3 * MS
        for thread in self.ranks:
            if thread.task:
                thread.end_task()
        self.program = (0, end)
        return self


class TaskRuntime(Job):
    """A runtime that records its tasks and nothing around them. Each task goes, in the order of
    submission, to the worker of its rank that can begin it first."""

    def __init__(self, workers, ranks=1, **options):
        super().__init__(**options)
        self.workers = [[Thread(self, rank, 0) for _ in range(workers)] for rank in range(ranks)]
        for thread in self.threads:
            thread.notes["worker"] = "1"
        self.taskpool = 1

    def task(self, name, time, after=(), rank=0, worker=None, overhead=0, latency=0, idle=0):
        """The runtime takes `overhead` after it. For `idle`, nothing says why it does not begin."""
        ready = max([0, *(done.end + (done.name.rank != rank) * latency for done in after)])
        workers = self.workers[rank] if worker is None else [self.workers[rank][worker]]
        thread = min(workers, key=lambda thread: (max(thread.clock, ready), -thread.clock))
        thread.wait_until(max(thread.clock, ready) + idle)
        thread.stream.events.append((thread.clock, f"taskpool {self.taskpool}"))
        task = thread.begin_task(name)
        for done in after:
            thread.stream.link(done.name, task, thread.clock)
        thread.work(time)
        thread.stream.events.append((thread.clock, f"taskpool {self.taskpool}"))
        thread.end_task()
        self.elapsed = max(self.elapsed, thread.clock)
        done = Done(task, thread.clock)
        if overhead:
            with thread.span("schedule", RUNTIME):
                thread.spend("runtime", overhead)
        return done

    def next_taskpool(self, pause):
        self.taskpool += 1
        for thread in self.threads:
            thread.clock = self.elapsed + pause

    def unrecorded(self, name):
        """A task that links can name, and that has no span."""
        return Done(Name(self.define(name, TASK)[0], next(self.ids), 0), 0)


def append_meta_records(path, records):
    """Each record is a kind, its numbers and its texts."""
    data, body = path.read_bytes(), b""
    for kind, numbers, texts in records:
        rest = struct.pack(f"<{len(numbers)}q", *numbers)
        rest += b"".join(text.encode() + b"\0" for text in texts)
        rest += bytes(-len(rest) % 8)
        body += struct.pack("<IHBB", 8 + len(rest), kind, len(numbers), len(texts)) + rest
    last = list(native.blocks(data))[-1]
    block = last._replace(sequence=last.sequence + 1, first=2**40, records=len(records), body=body)
    path.write_bytes(data + native.encode(block))


def diagnose(*args, status=0):
    """The report's JSON, after checking the sums that hold for every run."""
    result = json.loads(run("parsec-prof", "report", "--json", *args, status=status).stdout)
    elapsed, breakdown = result["elapsed_ns"], result["breakdown"]
    assert sum(breakdown.values()) == elapsed and min(breakdown.values()) >= 0
    for row in result["states"]:
        times = [row[f"{state}_ns"] for state in (*STATES, "absent")]
        assert sum(times) == elapsed and min(times) >= 0, row
    pop = result["efficiency"]
    if pop["parallel"] is not None:
        assert pop["parallel"] == nearly(pop["load_balance"] * pop["communication"])
        assert pop["communication"] == nearly(pop["serialisation"] * pop["transfer"])
        assert all(0 < value <= 1 + 1e-5 for value in pop.values() if value is not None), pop
    if pop["mpi"] is not None:
        assert pop["parallel"] == nearly(pop["mpi"] * pop["threads"])
    gains = [finding["gain_ns"] for finding in result["findings"] if finding["gain_ns"]]
    assert gains == sorted(gains, reverse=True)
    assert result["bound"] == (result["findings"][0]["cause"] if result["findings"] else "work")
    return result


def nearly(ratio):
    return pytest.approx(ratio, rel=1e-4)


def rounded(time):
    return pytest.approx(time, abs=100)


def caveats(result):
    """Whether each kind is in the verdict."""
    return {caveat["kind"]: caveat["in_verdict"] for caveat in result["caveats"]}
