"""Traces with known content, for the tests of the exports and of the Python package."""

import random
import shutil
import struct
import time
from pathlib import Path

import pytest
from harness import run
from pbt import Trace
from report_tools import BEGIN, COMMUNICATION, MARK, NONE, REGION, WAIT, Run
from simulation import CALL, MS, Job, Program, Thread

# The spans of story(), as (rank, type, begin, end) in microseconds from the first begin.
STORY = sorted([
    (0, "potrf", 0, 100), (0, "inner", 60, 100), (0, "gemm", 100, 300), (0, "gemm", 120, 200),
    (0, "transfer", 300, 360), (0, "transfer", 320, 400), (1, "transfer", 250, 380),
    (1, "gemm", 400, 500),
])

HOSTILE = [
    b"</script><script>document.title='taken'</script>",
    b"<img src=x onerror=\"document.title='taken'\"><!--",
    b'say "hi", \\N &amp; \\',
    b"=cmd|' /C calc'!A0",
    b"two\nlines \x1b[2J\x07",
    b"bad \xff\xfe bytes",
    b"# $\\frac$ %s %n @data@",
    "_名前 ✓".encode(),
]


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {missing}")


def record(*args, folder=".", status=0):
    run("export_scene", *args, status=status,
        env={"PARSEC_MCA_profile_filename": f"{folder}/scene"})
    return sorted(Path(folder).glob("scene-*.prof"))


def story(folder="."):
    """Two ranks with every kind of record; see tests/tools/parsec-prof/export/scene.c."""
    base = time.monotonic_ns() + 10**9
    return [record("story", rank, base, folder=folder) for rank in (0, 1)][-1]


def killed():
    return record("killed", status=-9)


def hung(depth=1):
    """A task ends, and `depth` nested ones then hang for 1.5 s, until the process is killed."""
    return record("hung", depth, status=-9)


def uneven_ranks(site="step (app.c:7)"):
    """A plain MPI program of two steps, in which rank 2 works for 40 ms and the others for 10."""
    program = Program(4)
    for _ in range(2):
        program.work([10 * MS, 10 * MS, 40 * MS, 10 * MS])
        program.collective("Allreduce", site, transfer=1000)
    return program.exit().record("uneven")


def deadlocked(site="main (app.c:8)"):
    """Each of two ranks has waited for the other for 3 s."""
    job = Job()
    for rank in range(2):
        stream = Thread(job, rank, 0).stream
        kind, payload = job.define("MPI_Recv", COMMUNICATION, CALL, dict(peer=1 - rank, site=site))
        stream.event(BEGIN, kind, 0, 0, payload)
        stream.event(MARK, job.define("alive", NONE)[0], 3000 * MS)
    return job.record("deadlocked", killed=True)


def task_type(trace, name, fields="", size=0):
    """PaRSEC's tasks are known by their `tcid` field."""
    return trace.type(name, b"tcid{int32_t};" + (fields or b""), 4 + size)


def hostile():
    """Span i runs from 1000 i for 900 ns. Its type, a field and that field's value have name i."""
    trace = Trace(label=HOSTILE[0])
    trace.information.append(("hostname", HOSTILE[1]))
    stream = trace.stream(HOSTILE[1] + HOSTILE[2])
    for i, name in enumerate(HOSTILE):
        field = name.replace(b";", b"")
        kind = task_type(trace, name, field + b"{char[64]}", 64)
        stream.span(kind, 1000 * i, 1000 * i + 900, id=i, at_end=struct.pack("<i64s", 0, name))
    return [trace.write("hostile-0.prof")]


def tangle(count=600):
    """Spans that nest, overlap, touch, cross streams and have no length. Returns them too."""
    generator, trace, spans, events = random.Random(6), Trace(), [], []
    streams = [trace.stream(f"thread {i}") for i in range(2)]
    kinds = {name: trace.type(name) for name in ("a", "b", "c")}
    for number in range(count):
        name, home = generator.choice(list(kinds)), generator.randrange(2)
        begin = generator.randrange(300)
        end = begin + generator.choice([0, 1, 2, 3, 5, 40])
        spans.append((0, name, begin, end))
        events.append((begin, 0, home, kinds[name], number))
        events.append((end, 1, home if number % 10 else 1 - home, kinds[name], number))
    for when, is_end, stream, kind, number in sorted(events):
        streams[stream].event(2 * kind + is_end, 1000 * when, number)
    first = min(span[2] for span in spans)
    spans = sorted((rank, name, begin - first, end - first) for rank, name, begin, end in spans)
    return [trace.write("tangle-0.prof")], spans


def relative(spans):
    """Turns (rank, type, begin, end) in nanoseconds into the form of STORY."""
    first = min(span[2] for span in spans)
    return sorted((rank, name, (begin - first) / 1000, (end - first) / 1000)
                  for rank, name, begin, end in spans)


def export(output, *args, **options):
    return run("parsec-prof", "export", "-o", output, *args, **options)


def nested():
    """Start-up, a wait with a task in it, a call inside a region, and a worker with no task."""
    played = Run()
    task, inner, wait = played.type("task"), played.type("inner"), played.type("wait", WAIT)
    region, call = played.type("region", REGION), played.type("call", COMMUNICATION)
    stream = played.stream()
    played.stream()
    for kind, begin, end in ((region, 0, 100), (task, 200, 1200), (wait, 300, 700),
                             (inner, 400, 500), (region, 800, 1100), (call, 900, 1000)):
        stream.span(kind, begin * 1000, end * 1000)
    return played.record()
