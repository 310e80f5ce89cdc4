"""Describes runs with exact times, records them with tests/tools/analysis/player.c,
and reports on them."""

import json
import struct
from collections import namedtuple
from pathlib import Path
from time import monotonic_ns

from harness import run

NONE, TASK, REGION, RUNTIME, WAIT, COMMUNICATION, TRANSFER, RESOURCE, COUNTERS = range(9)
WORKER, MESSENGER, DEVICE = range(3)
BEGIN, END, RESUME, SUSPEND, MARK, CREATED, READY = range(7)
DEPENDENCY, SPAWN = range(2)
US = 1000

Name = namedtuple("Name", "type id rank")


def hexed(text):
    return "=" + (text if isinstance(text, bytes) else text.encode()).hex()


class Stream:
    """Events at one time keep the order in which they are added."""

    def __init__(self, rank, number):
        self.rank, self.number, self.events = rank, number, []

    def add(self, command, time, *words):
        self.events.append((time, " ".join(map(str, (command, self.number, time, *words)))))

    def event(self, kind, type, time, id=0, payload=None):
        self.add("event", time, type, id, kind, *([hexed(payload)] if payload else []))
        return Name(type, id, self.rank)

    def span(self, type, begin, end, id=0, payload=None, kinds=(BEGIN, END)):
        self.event(kinds[0], type, begin, id, payload)
        return self.event(kinds[1], type, end, id)

    def link(self, source, target, time=0, kind=DEPENDENCY, size=0):
        self.add("link", time, kind, *source, *target, size)

    def send(self, time, peer, tag=0, size=8):
        self.add("half", time, 1, peer, tag, size)

    def receive(self, time, peer, tag=0, size=8):
        self.add("half", time, 0, peer, tag, size)


class Run:
    def __init__(self):
        self.types, self.streams = [], []

    def type(self, name, role=TASK, fields="", flags=0):
        self.types.append(f"type {hexed(name)} {hexed(fields)} {role} {flags}")
        return len(self.types) - 1

    def stream(self, rank=0, role=WORKER, name=None):
        number = sum(stream.rank == rank for stream, _ in self.streams)
        stream = Stream(rank, number)
        self.streams.append((stream, f"stream {hexed(name or f'worker {number}')} {role}"))
        return stream

    def record(self, name="run", killed=False):
        """Returns the traces."""
        ranks = 1 + max(stream.rank for stream, _ in self.streams)
        origin, env = monotonic_ns() + 10**9, {"PARSEC_MCA_profile_filename": name}
        for rank in range(ranks):
            lines = [*self.types, f"rank {rank} {ranks} {origin}"]
            for stream, opening in self.streams:
                if stream.rank == rank:
                    lines.append(opening)
                    lines += [line for _, line in sorted(stream.events, key=lambda e: e[0])]
            script = "\n".join([*lines, f"end {int(killed)}\n"])
            run("report_player", input=script, env=env, status=-9 if killed else 0)
        return sorted(Path().glob(f"{name}-*.prof"))

    def report(self, *flags):
        return report(*flags, *self.record())


def ints(*values):
    return struct.pack(f"={len(values)}i", *values)


def text(*args, status=0, command="report"):
    """The output for people, which must fit the screen."""
    output = run("parsec-prof", command, *args, status=status).stdout
    assert all(len(line) <= 100 and line == line.rstrip() for line in output.splitlines())
    return output


def sentences(output):
    return " ".join(output.split())


def report(*args, status=0):
    """The JSON, after checking the sums that hold for every run."""
    result = json.loads(run("parsec-prof", "report", "--json", *args, status=status).stdout)
    elapsed = result["elapsed_ns"]
    states = ("task_ns", "region_ns", "runtime_ns", "communication_ns", "idle_ns")
    causes = ("idle_ready_ns", "idle_local_ns", "idle_remote_ns")
    for stream in result["streams"]:
        assert sum(stream[state] for state in states) == elapsed
    for rank in result["ranks"]:
        assert sum(rank[state] for state in states) == elapsed * rank["workers"]
        if rank["idle_ready_ns"] is not None:
            assert sum(rank[cause] for cause in causes) == rank["idle_ns"]
    assert sum(result["breakdown"].values()) == elapsed and min(result["breakdown"].values()) >= 0
    if result["critical_path_ns"] is not None:
        assert sum(real_path(result)) == elapsed and min(real_path(result)) >= 0
    return result


def real_path(result):
    parts = ("task_ns", "runtime_ns", "queued_ns", "message_ns")
    return tuple(result["real_path"][part] for part in parts)


def types(result):
    return {row["name"]: row for row in result["types"]}
