"""Reads each timeline export back through someone else's program, into one common form."""

import ast
import csv
import json
import re
import subprocess
from collections import defaultdict, namedtuple
from decimal import Decimal
from pathlib import Path

from harness import ROOT, run

Slice = namedtuple("Slice", "rank name begin end lane args")


class Timeline:
    """Times are nanoseconds. A flow is (rank, time, rank, time); a value is (name, time, value)."""

    def __init__(self):
        self.slices, self.instants, self.values = [], [], []
        self.flow_ends = defaultdict(dict)
        self.stacks = defaultdict(list)

    @property
    def spans(self):
        return [piece[:4] for piece in self.slices]

    @property
    def flows(self):
        return [(*ends["from"], *ends["to"]) for ends in self.flow_ends.values()]

    def enter(self, lane, *begin):
        self.stacks[lane].append(begin)

    def leave(self, lane, time):
        rank, name, begin, args = self.stacks[lane].pop()
        self.slices.append(Slice(rank, name, begin, time, lane, args))
        return name


def number_in(text):
    return int(re.search(r"\d+", text)[0])


def parse_text_format(text):
    """protoc's output as nested dictionaries, with a list for each field."""
    stack = [defaultdict(list)]
    for line in map(str.strip, text.splitlines()):
        if line.endswith("{"):
            stack.append(defaultdict(list))
            stack[-2][line[:-2]].append(stack[-1])
        elif line == "}":
            stack.pop()
        else:
            key, value = line.split(": ", 1)
            assert not key.isdigit(), f"unknown field {key}"
            if value.startswith('"'):
                value = ast.literal_eval("b" + value).decode()
            elif not value.startswith("TYPE_"):
                value = int(value) if re.fullmatch(r"-?\d+", value) else float(value)
            stack[-1][key].append(value)
    return stack[0]


def perfetto_definitions(packets):
    names, tracks = defaultdict(dict), {}
    for packet in packets:
        for table, entries in (item for data in packet["interned_data"] for item in data.items()):
            names[table].update((entry["iid"][0], entry["name"][0]) for entry in entries)
        for track in packet["track_descriptor"]:
            assert track["uuid"][0] not in tracks
            tracks[track["uuid"][0]] = track
    return names, tracks


def read_perfetto(path):
    with open(path, "rb") as file:
        decoded = run("protoc", "--decode=perfetto.protos.Trace",
                      "-I", ROOT / "tests/tools/parsec-prof/export",
                      "perfetto.proto", stdin=file)
    assert decoded.stderr == ""
    packets = parse_text_format(decoded.stdout)["packet"]
    names, tracks = perfetto_definitions(packets)
    ranks = {process["pid"][0]: number_in(process["process_name"][0])
             for track in tracks.values() for process in track["process"]}
    timeline = Timeline()
    for packet in sorted((p for p in packets if p["track_event"]), key=lambda p: p["timestamp"]):
        (time,), (event,) = packet["timestamp"], packet["track_event"]
        lane, kind = event["track_uuid"][0], event["type"][0]
        if kind == "TYPE_COUNTER":
            assert tracks[lane]["counter"] and tracks[lane]["parent_uuid"][0] in tracks
            (value,) = event["counter_value"] + event["double_counter_value"]
            timeline.values.append((tracks[lane]["name"][0], time, value))
            continue
        if kind == "TYPE_SLICE_END":
            timeline.leave(lane, time)
            continue
        rank = ranks[tracks[lane]["thread"][0]["pid"][0]]
        (name,) = event["name"] or [names["event_names"][event["name_iid"][0]]]
        args = {names["debug_annotation_names"][note.pop("name_iid")[0]]: note.popitem()[1][0]
                for note in event["debug_annotations"]}
        assert len(timeline.stacks[lane]) < 255, "Perfetto would misplace its end"
        if kind == "TYPE_SLICE_BEGIN":
            timeline.enter(lane, rank, name, time, args)
        else:
            timeline.instants.append(Slice(rank, name, time, time, lane, args))
        for flow in event["flow_ids"] + event["terminating_flow_ids"]:
            timeline.flow_ends[flow]["to" if flow in timeline.flow_ends and
                                     timeline.flow_ends[flow] else "from"] = (rank, time)
    return timeline


def read_chrome(path):
    text = Path(path).read_text(encoding="utf-8")
    events = json.loads(text, parse_float=Decimal, parse_constant=lambda word: 1 / 0)["traceEvents"]
    ranks = {e["pid"]: number_in(e["args"]["name"]) for e in events if e["name"] == "process_name"}
    threads = {(e["pid"], e["tid"]) for e in events if e["name"] == "thread_name"}
    timeline = Timeline()
    for event in (event for event in events if event["ph"] != "M"):
        rank, lane = ranks[event["pid"]], (event["pid"], event["tid"])
        time = int(event["ts"] * 1000)
        assert lane in threads
        if event["ph"] in "Xi":
            end = time + int(event.get("dur", 0) * 1000)
            pieces = timeline.slices if event["ph"] == "X" else timeline.instants
            pieces.append(Slice(rank, event["name"], time, end, lane, event["args"]))
        elif event["ph"] == "C":
            timeline.values.append((event["name"], time, float(event["args"]["value"])))
        else:
            timeline.flow_ends[event["id"]][{"s": "from", "f": "to"}[event["ph"]]] = (rank, time)
    return timeline


def read_paje(path):
    dump = run("pj_dump", "--float-precision=9", path)
    assert dump.stderr == ""
    timeline = Timeline()
    for kind, lane, subject, rest in re.findall(r"^(\w+), (.*?), ([^,]*), ([\d.]+, .*)",
                                                dump.stdout, re.M):
        rest = rest.split(", ")
        begin, end = (int(Decimal(rest[i]) * 10**9) for i in (0, kind != "Event"))
        if kind == "State":
            name = ", ".join(rest[4:])
            timeline.slices.append(Slice(number_in(lane), name, begin, end, lane, {}))
        elif kind == "Event":
            timeline.instants.append(Slice(number_in(lane), rest[1], begin, begin, lane, {}))
        elif kind == "Variable":
            timeline.values.append((subject, begin, float(rest[3])))
        elif kind == "Link":
            timeline.flow_ends[rest[6]] = {"from": (number_in(rest[4]), begin),
                                           "to": (number_in(rest[5]), end)}
    return timeline


def otf2_value(kind, text):
    return text[1:text.rindex('"')] if kind == "STRING" else ast.literal_eval(text)


def read_otf2(path):
    run("otf2-print", "--silent", "--warnings-as-errors", path)
    ranks = {int(lane): int(rank) for lane, rank in re.findall(
        r'^LOCATION +(\d+) .*Group: "Rank (\d+)"', run("otf2-print", "-G", path).stdout, re.M)}
    printed = run("otf2-print", path)
    assert printed.stderr == ""
    timeline = Timeline()
    for kind, lane, time, rest, more in re.findall(
            r"^([A-Z_]+) +(\d+) +(\d+)  (.*)(\n +ADDITIONAL.*)?", printed.stdout, re.M):
        lane, time = int(lane), int(time)
        found = re.findall(r'\("(.*?)" <\d+>; (\w+); (".*?" <\d+>|[^)]*)\)', more or rest)
        values = {name: otf2_value(kind, text) for name, kind, text in found}
        if kind == "ENTER":
            timeline.enter(lane, ranks[lane], otf2_value("STRING", rest[8:]), time, values)
        elif kind == "LEAVE":
            assert timeline.leave(lane, time) == otf2_value("STRING", rest[8:])
        elif kind == "METRIC":
            timeline.values += [(name, time, value) for name, value in values.items()]
        else:
            end = {"MPI_SEND": "from", "MPI_RECV": "to"}[kind]
            assert number_in(rest) != ranks[lane]
            message = re.search(r"Tag: \d+, Length: \d+", rest)[0]
            timeline.flow_ends[message][end] = (ranks[lane], time)
    return timeline


def read_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file, strict=True)
    assert len(set(header)) == len(header) and all(len(row) == len(header) for row in rows)
    return [dict(zip(header, row)) for row in rows]


def read_dot(path):
    """The nodes by name, and the edges as (tail, head, attributes), as Graphviz lays them out."""
    laid_out = subprocess.run(["dot", "-Tjson", path], capture_output=True, check=True)
    assert laid_out.stderr == b""
    graph = json.loads(laid_out.stdout)
    nodes = {item["_gvid"]: item for item in graph.get("objects", []) if "nodes" not in item}
    for node in nodes.values():
        node["lines"] = [step["text"] for step in node["_ldraw_"] if step["op"] == "T"]
    return list(nodes.values()), [(nodes[edge["tail"]], nodes[edge["head"]], edge)
                                  for edge in graph.get("edges", [])]
