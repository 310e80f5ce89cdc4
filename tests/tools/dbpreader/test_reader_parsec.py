"""What the reader gets from PaRSEC's traces: roles, counters, messages, graphs and alignment."""

import csv
import gzip
import json
import random
from collections import Counter
from pathlib import Path

import pytest
from harness import SHARED, needs_shared, run
from pbt import Trace
from reading import dump, rows

TRACES = SHARED / "traces"


def test_roles():
    roles = {"app::GEMM": "task", "PARSEC RUNTIME::SELECT": "runtime", "RELEASE_DEPS": "runtime",
             "MPI_ACTIVATE": "communication", "TASK_MEMORY": "resource", "movein": "transfer",
             "PINS_PAPI_S0_C0_F1t_0": "counters", "mine": "region", "PING": "task"}
    trace = Trace()
    for name in roles:
        trace.type(name, *(("tcid{int}", 4) if name in ("PING", "RELEASE_DEPS") else ()))
    for name in ("PaRSEC Thread 0", "Comm thread", "MPI thread", "GPU 0-1"):
        trace.stream(name, [("boundto", "3")]).span(1, 1, 2)
    text = run("dbpreader", "info", trace.write("run-0.prof")).stdout
    for name, role in roles.items():
        assert f"{role:13}  {name}\n" in text
    assert [line.split("(")[1].split(")")[0] for line in text.splitlines() if "stream" in line] == [
        f"{role}, core 3" for role in ("worker", "communication", "communication", "device")]


@pytest.mark.parametrize("order, joined", [
    ("TPtp", True), ("PTpt", True), ("TPpt", True), ("PTtp", True), ("TtPp", False),
    ("PpTt", False), ("PTtTtp", False), ("TPQtpq", True), ("TRtr", False)])
def test_papi_spans_go_to_the_one_task_that_they_overlap(order, joined):
    trace = Trace()
    types = {"t": trace.type("app::work"),
             "p": trace.type("PINS_PAPI_S0_C0_F1t_0", "cycles{int64_t};", 8),
             "q": trace.type("PINS_PAPI_S0_C0_F1t_1", "faults{int64_t};", 8),
             "r": trace.type("PINS_PAPI_S0_C0_F10ms_2", "cycles{int64_t};", 8)}
    stream = trace.stream()
    for time, letter in enumerate(order, 1):
        reading = None if letter in "Tt" else trace.pack("q", 1000 + 42 * letter.islower())
        stream.event(2 * types[letter.lower()] + letter.islower(), time, payload=reading)
    items = dump(trace.write("run-0.prof"))
    values = {"cycles": 42, "faults": 42} if "Q" in order else {"cycles": 42}
    assert [(items["span"][c["row"]]["type"], c["values"]) for c in items["counters"]] == (
        [("app::work", values)] if joined else [])


def write_messages(starts, messages):
    """Each message is (source, target, sent, arrived), in true time; rank r starts at starts[r]."""
    for rank, start in enumerate(starts):
        trace = Trace(rank)
        send, receive = trace.message_types()
        for source, target, sent, arrived in messages:
            payload = trace.message(source, target, size=sent)
            if rank == source:
                trace.stream().span(send, sent - start, sent - start + 5, at_begin=payload)
            if rank == target:
                trace.stream().span(receive, arrived - start - 5, arrived - start, at_begin=payload)
        trace.write(f"run-{rank}.prof")


def delays(items):
    return {link["bytes"]: link["to"]["time"] - link["from"]["time"] for link in items["link"]}


def test_the_nth_send_goes_to_the_nth_receive():
    write_messages([0, 0], [(0, 1, 100, 150), (1, 0, 200, 260), (0, 1, 300, 370)])
    assert delays(dump(".")) == {100: 50, 200: 60, 300: 70}
    assert rows(dump(".")) == [(0, 3), (2, 5), (4, 1)]
    assert rows(dump(".", "--ranks", "1")) == [(-1, 0), (-1, 2), (1, -1)]
    assert rows(dump(".", "--from", "280ns")) == [(0, 1)]


def test_align_finds_the_offsets():
    messages = [(0, 1, 9000, 9020), (1, 0, 9100, 9120), (1, 2, 9200, 9230), (2, 1, 9300, 9330),
                (0, 1, 9400, 9900)]
    write_messages([5000, 0, 700], messages)
    assert min(delays(dump(".")).values()) < 0
    items = dump(".", "--align")
    assert {link["bytes"]: (link["from"]["time"], link["to"]["time"]) for link in items["link"]} \
        == {sent: (sent, arrived) for _, _, sent, arrived in messages}


@pytest.mark.parametrize("seed", range(5))
def test_after_align_no_message_arrives_early(seed):
    pick = random.Random(seed)
    sent = sorted(pick.sample(range(10**6, 2 * 10**6, 1000), 40))
    write_messages([pick.randrange(10**5) for _ in range(6)],
                   [(*pick.sample(range(6), 2), at, at + pick.randrange(900)) for at in sent])
    assert min(delays(dump(".")).values()) < 0 <= min(delays(dump(".", "--align")).values())


def test_align_says_when_it_cannot():
    write_messages([0, 0], [(0, 1, 100, 50), (1, 0, 200, 150)])
    assert "drift" in dump(".", "--align")["stderr"]
    write_messages([0, 0], [])
    assert "no message" in dump(".", "--align")["stderr"]


def node(name, id, task="work", taskpool=1):
    return f'{name} [label="a [b] -> c",tooltip="tpid={taskpool}:tcid=0:tcname={task}:tid={id}"];\n'


@pytest.fixture
def graphs():
    """Rows 0 to 3 are tasks 0, 1, 1 again and another taskpool's 0; row 4 is on rank 1."""
    for rank in range(2):
        trace = Trace(rank)
        work, other, stream = trace.type("app::work"), trace.type("lib::work"), trace.stream()
        for time, task in enumerate([(work, 0, 1), (work, 1, 1), (work, 1, 1), (other, 0, 2)]
                                    if rank == 0 else [(work, 2**64 - 1, 1)]):
            stream.span(task[0], 10 * time + 1, 10 * time + 5, *task[1:])
        trace.write(f"run-{rank}.prof")
    Path("run-0.dot").write_text(
        "digraph G {\na -> b_-1 [label=\"A=>B\"]\n" + node("a", 0) + node("b_-1", 1)
        + node("c", 0, taskpool=2) + node("lost", 0, "untraced") + "b_-1->c; c -> lost\n"
        + 'data [shape=box]\ndata -> a\n}\n')
    Path("run-1.dot").write_text("digraph G {\n" + node("d", 2**64 - 1) + "b_-1 -> d\n}\n")
    return [(0, 1), (2, 3), (2, 4), (3, -1)]


@pytest.mark.parametrize("words", [
    "--dot run-0.dot --dot run-1.dot", "--dot run-0.dot run-1.dot", "--dot run-*.dot",
    "--dot run-0.dot,run-1.dot", "--dot . run-1.dot"])
def test_graphs_become_links(graphs, words):
    items = dump(*words.split(), ".")
    assert rows(items) == graphs
    for link in items["link"]:
        assert link["from"]["type"] == items["span"][link["from"]["row"]]["type"]
        assert link["from"]["time"] == items["span"][link["from"]["row"]]["end"]


def test_the_dot_language(graphs):
    text = ('\ufeff/* a */ strict DiGraph "G" {\r\n# b\n rankdir = LR; node [shape=box]\n'
            'subgraph x { "a":port:n -> "b_\\\n-1" -> c // -> a\n }' + node("a", 0)
            + node('"b_-1"', 1) + 'c [label=<<b>]</b>>] [x="\\"]\\\\"; tooltip = '
            '"tpid=2:did=0:tname=work:tid=0"] elsewhere -> a }')
    Path("other-0.dot.gz").write_bytes(gzip.compress(text.encode()))
    assert rows(dump(".", "--dot", "other-0.dot.gz")) == [(-1, 0), (0, 1), (2, 3)]


def test_bad_graphs(graphs):
    text = Path("run-0.dot").read_text()
    Path("run-0.dot").write_text(text[:text.index("c -> lost") + 7])
    items = dump(".", "--dot", ".", status=3)
    assert "run-0.dot, line 7: the graph is cut short" in items["stderr"]
    assert rows(items) == graphs[:3]
    Path("nameless.dot").write_text(text)
    for path, reason in [("absent.dot", "no such"), ("nameless.dot", "NAME-RANK.dot")]:
        assert reason in dump(".", "--dot", path, status=1)["stderr"]
    Path("run-0.dot").write_text("some words")
    assert "not a DOT graph" in dump(".", "--dot", "run-0.dot", status=1)["stderr"]


@needs_shared
@pytest.mark.parametrize("name", "standalone async counters pingpong stencil release3".split())
def test_reference_spans(name):
    def summary(span, keys, decode):
        payloads = (tuple(decode(span.get(end, {})).items()) for end in ("at_begin", "at_end"))
        return (*(str(span[key]) for key in f"{keys} type id begin end flags".split()), *payloads)

    with open(TRACES / name / "spans.csv", newline="") as lines:
        expected = Counter(summary(row, "node_id stream_id end_stream_id taskpool_id", json.loads)
                           for row in csv.DictReader(lines))
    assert expected == Counter(summary(span, "rank stream end_stream taskpool", dict)
                               for span in dump(TRACES / name)["span"])


@needs_shared
@pytest.mark.parametrize("name", ["killed", "release3-killed"])
def test_reference_killed(name):
    assert "the run did not finish" in dump(TRACES / name, status=1)["stderr"]


@needs_shared
def test_reference_graph_and_counters():
    items = dump(TRACES / "stencil", "--dot", TRACES / "stencil")
    edges = [link for link in items["link"] if link["kind"] == "dependency"]
    assert len(edges) == 50
    for edge in edges:
        source, target = (items["span"][edge[end]["row"]]["at_end"] for end in ("from", "to"))
        assert target["t"] == source["t"] + 1 and abs(target["n"] - source["n"]) <= 1
    items = dump(TRACES / "counters")
    assert sorted(counters["row"] for counters in items["counters"]) == [
        span["row"] for span in items["span"] if span["type"] == "stencil_1D::task"]
    assert len(items["counters"]) == 24


@needs_shared
@pytest.mark.parametrize("name, count", [("stencil", 30), ("pingpong", 100)])
def test_reference_alignment(name, count):
    items = dump(TRACES / name, "--align")
    assert len(items["link"]) == count
    for source, target in rows(items):
        assert min(source, target) >= 0
        assert items["span"][target]["end"] >= items["span"][source]["begin"]
