"""What the reader's tests share: running dbpreader, and writing small traces in both formats."""

import json
import time
from collections import defaultdict

from harness import program, run
from pbt import Trace

BEGIN, END, RESUME, SUSPEND, MARK, CREATED, READY = range(7)
TASK, REGION, COUNTERS = 1, 2, 8
DEPENDENCY, SPAWN = 0, 1
INNERMOST = (0, 0, 0)


def dump(*args, status=0, command="dump", **options):
    """The items by kind; "stderr" has the messages."""
    result = run("dbpreader", command, "--json", *args, status=status, **options)
    items = defaultdict(list, stderr=result.stderr, status=result.returncode)
    for line in result.stdout.splitlines():
        item = json.loads(line)
        items[item["item"]].append(item)
    return items


def times(items):
    return [(span["begin"], span["end"]) for span in items["span"]]


def rows(items):
    return sorted((link["from"]["row"], link["to"]["row"]) for link in items["link"])


def peak_mb(*args, status=0, tool="dbpreader"):
    result = run("/usr/bin/time", "-f", "%M", program(tool), *args, status=status,
                 env={"ASAN_OPTIONS": "quarantine_size_mb=0"})  # or ASan would keep what is freed
    return int(result.stderr.split()[-1]) / 1024


def busy_trace(rank=0, streams=2, spans=300, **options):
    """In PaRSEC's format: each stream has spans 0 to `spans`, over several buffers."""
    trace = Trace(rank, **options)
    work = trace.type("app::work", "value{int32_t}", 4)
    trace.information = [("hostname", f"host{rank}")]
    for number in range(streams):
        stream = trace.stream(f"thread {number}")
        for i in range(spans):
            begin = 100 * i + number + 1
            stream.span(work, begin, begin + 50, i, number, at_end=trace.pack("i", i))
    return trace


class Script:
    """One rank's trace in our format. A task is (type, taskpool, id). Times count from `origin`,
    which the ranks of a test share."""

    def __init__(self, rank=0, nb_ranks=1, run_id="run", origin=None):
        self.origin = origin or time.monotonic_ns() + 10**9
        self.lines, self.nb_types = [("start", rank, nb_ranks, self.origin, run_id)], 0

    def type(self, name, role=TASK, fields="", parsec_size=None):
        rules = parsec_size is not None
        self.lines.append(("type", role, int(rules), parsec_size or 0, name, fields))
        self.nb_types += 1
        return self.nb_types

    def call(self, name, *words):
        self.lines.append((name, *words))

    def emit(self, kind, time, task, *payload, stream=0):
        self.call("emit", stream, time, *task, kind, *payload)

    def span(self, begin, end, task, stream=0, kinds=(BEGIN, END)):
        self.emit(kinds[0], begin, task, stream=stream)
        self.emit(kinds[1], end, task, stream=stream)

    def link(self, time, source, target, kind=DEPENDENCY, ranks=(-1, -1), size=0, stream=0):
        self.call("link", stream, time, *source, kind, ranks[0], *target, ranks[1], size)

    def message(self, way, time, peer, tag=0, task=INNERMOST, size=8, stream=0):
        self.call(way, stream, time, *task, peer, 0, tag, size)

    def text(self):
        return "".join("\t".join(map(str, line)) + "\n" for line in self.lines)

    def write(self, name="run", status=0, **parameters):
        parameters["profile_filename"] = name
        env = {f"PARSEC_MCA_{key}": value for key, value in parameters.items()}
        run("record_script", input=self.text(), env=env, status=status)
