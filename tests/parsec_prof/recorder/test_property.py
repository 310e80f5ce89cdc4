"""Random programs go through recorder, file and converter, and must come back as they went in."""

import os
import re

import pytest

from converted import convert, needs_prof2h5, rows
from harness import run

pytestmark = needs_prof2h5

# Nanoseconds by which the cycle counter's conversion may miss the system clock on a busy machine.
SLACK = 50_000
SEEDS = range(int(os.environ.get("PARSEC_PROF_SEEDS", 8)))


class Program:
    """What random_program says that it recorded. Events are found by their ids."""

    def __init__(self, text):
        self.fields, self.counters, self.links, self.samples = {}, {}, [], []
        self.events = {kind: {} for kind in ("begin", "end", "mark", "device")}
        for kind, *words in map(str.split, text.splitlines()):
            if kind == "type":
                self.fields[words[0]] = re.findall(r"\{(.*?)\}", "".join(words[1:]))
            elif kind == "counters":
                self.counters[int(words[0])] = (int(words[1]), -1)
            elif kind in ("link", "sample"):
                getattr(self, kind + "s").append(tuple(map(int, words)))
            else:
                thread, name, taskpool, number, flags, *payload, early, late = words
                self.events[kind][int(number)] = dict(
                    stream=f"{thread} {'device' if kind == 'device' else 'worker'}", type=name,
                    taskpool=int(taskpool), flags=int(flags) | bool(payload),
                    payload=payload, times=(int(early), int(late)))


class Tables:
    def __init__(self, file, program):
        self.file, self.program = file, program
        self.streams = dict(rows(file["streams"], "stream_id", "description"))
        self.types = dict(rows(file["event_types"], "type", "name"))
        self.strings = dict(rows(file["strings"], "id", "text"))
        self.offset = int(file["nodes"]["clock_offset"][0])

    def payloads(self, group, key):
        """By row of the owning table: (the row of the payload table, its fields' kinds)."""
        return {int(row[key]): (row, self.program.fields[name])
                for name, table in self.file[group].items() for row in table[:]}

    def fields(self, row, kinds, suffix=""):
        """As random_program prints them."""
        def show(value, kind):
            if kind == "string":
                return self.strings[int(value)]
            if kind.startswith("char"):
                return bytes(value).ljust(int(kind[5:-1]), b"\0").hex()
            return value.tobytes().hex()
        return [show(row[f"f{i}{suffix}"], kind) for i, kind in enumerate(kinds)]

    def check_event(self, row, event, stream, time, slack):
        assert (self.streams[row[stream]], self.types[row["type"]], row["taskpool_id"]) == (
            event["stream"], event["type"], event["taskpool"])
        early, late = event["times"]
        assert early - slack <= int(row[time]) - self.offset <= late + slack


def check_spans(tables, events, slack):
    payloads, spans = tables.payloads("infos", "event"), tables.file["events"][:]
    assert sorted(spans["id"].tolist()) == sorted([*events["begin"], *events["device"]])
    assert (spans["begin"][1:] >= spans["begin"][:-1]).all()
    for index, span in enumerate(spans):
        number = int(span["id"])
        if number in events["device"]:
            begin = events["device"][number]
            end = {**begin, "payload": []}
            assert (span["begin"] - tables.offset, span["end"] - tables.offset) == begin["times"]
        else:
            begin, end = events["begin"][number], events["end"][number]
        tables.check_event(span, begin, "stream_id", "begin", slack)
        tables.check_event(span, end, "end_stream_id", "end", slack)
        assert span["flags"] == begin["flags"]
        row, kinds = payloads.get(index, ({"carried": 0}, []))
        assert row["carried"] == bool(begin["payload"]) + 2 * bool(end["payload"])
        assert tables.fields(row, kinds) == (end["payload"] or begin["payload"])
        assert row["carried"] != 3 or tables.fields(row, kinds, "_start") == begin["payload"]
    assert (spans["stream_id"] != spans["end_stream_id"]).any()


def check_marks(tables, events, slack):
    payloads, marks = tables.payloads("mark_infos", "mark"), tables.file["marks"][:]
    assert sorted(marks["id"].tolist()) == sorted(events)
    for index, mark in enumerate(marks):
        event = events[int(mark["id"])]
        tables.check_event(mark, event, "stream_id", "time", slack)
        assert mark["flags"] == event["flags"]
        assert tables.fields(*payloads.get(index, (None, []))) == event["payload"]


@pytest.mark.parametrize("seed", SEEDS)
def test_what_goes_in_comes_out(seed):
    threads, clock = (3, 8, 24)[seed % 3], "monotonic" if seed % 4 == 3 else "auto"
    parameters = dict(filename="t", clock=clock, buffer_size="1M" if seed % 5 == 4 else "8K",
                      compression=("auto", "on", "off")[seed // 2 % 3], flush_period="2ms")
    result = run("random_program", seed, threads, 12000 // threads,
                 env={f"PARSEC_MCA_profile_{name}": value for name, value in parameters.items()})
    assert result.stderr == ""
    program = Program(result.stdout)
    with convert("t-0.prof", "--threads", 1 + seed % 3) as file:
        tables, slack = Tables(file, program), SLACK * (clock == "auto")
        check_spans(tables, program.events, slack)
        check_marks(tables, program.events["mark"], slack)
        ids = file["events"]["id"].tolist()
        counters = rows(file["task_counters"], "event", "a", "b")
        assert {ids[row]: (a, b) for row, a, b in counters} == program.counters
        links = rows(file["links"], "from", "to", "bytes")
        assert sorted((ids[a], ids[b], size) for a, b, size in links) == sorted(program.links)
        samples = [(int(tables.streams[stream].split()[0]), value)
                   for stream, value in rows(file["samples"], "stream_id", "integer")]
        assert sorted(samples, key=lambda sample: sample[0]) == program.samples
        assert len(file["errors"]) == 0 and set(file["gaps"]["cause"]) <= {b"blocked"}
