"""print_steals, iterators_checker, profile_dot, and alperf with parsec-prof top."""

import contextlib
import json
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import environment, program, run
from pins_tools import commands, files, host, mca, messages
from reading import dump, rows

STEALS = """worker 0; begin T 1; end T 1; steal T 2 2; begin T 2; suspend T 2
    thread; worker 2; steal T 2 0; resume T 2; end T 2; steal T 3 0; begin T 3; end T 3
    steal T 4 1; begin T 4; end T 4; join"""
STEAL_ROWS = [[0, 1, 0, 0, 1], [1, 0, 0, 0, 0], [2, 0, 2, 1, 0]]


def test_steals_are_a_matrix_of_thief_by_victim():
    result = host(STEALS, pins="print_steals")
    heading, *rows = messages(result, "print_steals: rank 0: ")
    assert heading.split() == "thief own from 0 from 1 from 2".split()
    assert [[int(n) for n in row.split()] for row in rows] == STEAL_ROWS
    assert result.stdout == "init 0\nfini 0\n"


def test_steals_go_to_a_file():
    assert host(STEALS, pins="print_steals", pins_print_steals_file="s").stderr == ""
    rows = [",".join(map(str, row)) for row in STEAL_ROWS]
    assert Path("s-0.csv").read_text().splitlines() == ["thief,own,0,1,2", *rows]


def test_a_wide_matrix_is_listed():
    result = host("worker 3; steal T 1 99; begin T 1; end T 1", pins="print_steals")
    assert "worker 3: 0 own, 1 from 99" in messages(result, "print_steals: rank 0: ")


def runs(*ids):
    return "".join(f"begin T {i}; end T {i};" for i in ids)


EARLY = "T[2] began before the end of its predecessor T[1]"


@pytest.mark.parametrize(
    "script, faults",
    [
        ("needs T 2 T 1;" + runs(1, 2), []),
        (runs(1, 2) + "needs T 2 T 1", []),
        ("needs T 2 T 1;" + runs(2, 1), [EARLY]),
        (runs(2, 1) + "needs T 2 T 1", [EARLY]),
        ("needs T 2 T 1; begin T 1; suspend T 1;" + runs(2) + "resume T 1; end T 1", [EARLY]),
        ("needs T 2 T 1 3;" + runs(2), []),
        (runs(1, 1), ["T[1] ran twice"]),
        (runs(1) + "created T 1;" + runs(1), []),
        ("pool 7;" + runs(1) + "unpool 7; pool 7;" + runs(1), []),
        ("created T 1", ["T[1] never ran"]),
        ("needs T 2 T 1;" + runs(1), ["T[2] never ran"]),
        ("begin T 1", ["T[1] began but never ended"]),
    ],
)
def test_the_checker_finds_each_fault_and_no_other(script, faults):
    result = host(script, pins="iterators_checker")
    *found, summary = messages(result, "iterators_checker: rank 0: ")
    assert [text.replace(" of taskpool 7", "") for text in found] == faults
    assert summary.endswith("0 broken, 0 ran twice, 0 never ran, 0 never ended") == (not faults)


def test_the_checker_sums_up_a_flood_and_lists_the_graph():
    script = "".join(f"needs T {i + 1} T {i};" for i in range(100))
    said = messages(host(script, pins="iterators_checker", pins_iterators_checker_file="g"))
    assert len(said) == 11 and "101 tasks, 100 dependencies" in said[-1]
    assert "101 never ran" in said[-1]
    listing = Path("g-0.txt").read_text().replace(" of taskpool 7", "")
    assert "\nT[5]\n  after T[4]\n  before T[6]\n" in listing


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is absent")
def test_graphviz_reads_the_graph_whatever_the_names():
    names = ["a::b", "a__b", '3"\\', "node"]
    script = "".join(f"begin {name} 1; end {name} 1;" for name in names)
    script += "needs a::b 1 a__b 1; needs a::b 1 a::b 1 0; fork; wait"
    host(script, env={"PMI_RANK": 2, "PMI_SIZE": 3}, profile_dot="graph")
    assert files() == ["graph-2.dot"]
    graph = json.loads(run("dot", "-Tjson0", "graph-2.dot").stdout)
    *nodes, remote = graph["objects"]
    assert len(nodes) == 4 and remote["name"].endswith("_r0")
    assert nodes[1]["tooltip"] == "tpid=7:tcid=1:tcname=a__b:tid=1"
    assert "a__b(minus=-1, small=200, half=0.5, word=full)" in nodes[1]["label"]
    assert {(edge["tail"], edge["head"]) for edge in graph["edges"]} == {(1, 0), (4, 0)}


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is absent")
def test_the_graph_is_utf8_whatever_the_names():
    names = {"caf\udce9": r"caf\xE9", "caf\xe9": "caf\xe9", "a\x7f\x9b": r"a\x7F\xC2\x9B"}
    host("".join(f"begin {name} 1; end {name} 1;" for name in names), profile_dot="graph")
    Path("graph-0.dot").read_text(encoding="utf-8")
    drawn = run("dot", "-Tsvg", "graph-0.dot")
    assert drawn.stderr == "" and all(f"{shown}(minus" in drawn.stdout for shown in names.values())


def test_files_that_cannot_be_written_cost_a_warning():
    [message] = messages(host(runs(1), profile_dot="absent/graph"))
    assert "absent/graph-0.dot: No such file" in message
    result = host(
        runs(*range(50)),
        pins="alperf,profile_dot",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert [text.endswith("File too large") for text in messages(result)] == [True, True]


@contextlib.contextmanager
def waiting_host(script):
    """A host with alperf that has come to the script's prompt."""
    command = [program("pins_host"), *commands(f"init; {script}; fini"), *mca(pins="alperf")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment(), **pipes) as process:
        try:
            assert "waiting\n" in process.stdout
            yield process
        finally:
            process.communicate("\n", timeout=60)


def boards(process):
    return list(Path("/dev/shm").glob(f"parsec_prof-alperf-{process.pid}-*"))


def rows_of(table):
    return {words[-1]: words[:-1] for words in map(str.split, table.splitlines()[2:])}


def test_top_sums_the_running_totals_of_processes():
    script = runs(1, 2, 3) + "begin U 1; spin 20000; suspend U 1; resume U 1; prompt; end U 1"
    with waiting_host(script) as first, waiting_host(runs(1) + "begin \033[2J 1; prompt") as second:
        one = rows_of(run("parsec-prof", "top", "-n", 1, first.pid).stdout)
        both = run("parsec-prof", "top", "-n", 1, first.pid, second.pid).stdout
        assert len(boards(first)) == 1
    assert list(one) == ["U", "T"] and one["T"][:2] == ["3", "0"] and one["U"][:2] == ["0", "1"]
    assert float(one["U"][2]) * {"ms": 1, "s": 1000}[one["U"][3]] >= 20
    assert rows_of(both)["T"][0] == "4" and "2 of 2 processes" in both and "\033" not in both
    assert boards(first) == []


def test_top_follows_a_program_to_its_end():
    with waiting_host(runs(1) + "prompt;" + runs(2, 3)) as process:
        command = [program("parsec-prof"), "top", "--interval", "20ms", str(process.pid)]
        top = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert "1 of 1 processes running" in top.stdout.readline()
    last = top.stdout.read().split("\n\n")[-1]
    assert top.wait(60) == 0 and "0 of 1 processes" in last and rows_of(last)["T"][0] == "3"


def test_top_waits_for_a_program_that_is_still_starting():
    late = ["sh", "-c", 'sleep 0.2; exec "$@"', "sh", program("pins_host"),
            *commands("init; prompt; fini"), *mca(pins="alperf")]
    with subprocess.Popen(late, env=environment(), stdin=subprocess.PIPE) as process:
        table = run("parsec-prof", "top", "-n", 1, process.pid).stdout
        process.communicate(b"\n", timeout=60)
    assert "1 of 1 processes" in table


def test_top_clears_away_what_a_killed_program_left():
    with waiting_host("prompt") as process:
        process.kill()
        process.wait()
    assert len(boards(process)) == 1
    assert "--mca pins alperf" in run("parsec-prof", "top", process.pid, status=1).stderr
    assert boards(process) == []


@pytest.mark.parametrize("words", [["-d", "5"], ["-n", "0"], ["app"], ["--wrong"]])
def test_top_refuses_bad_usage(words):
    assert "--help" in run("parsec-prof", "top", *words, status=2).stderr


def test_the_graph_links_a_class_whose_name_is_not_utf8():
    first, second = "caf\udce9", r"caf\xE9"
    script = f"begin {first} 1; end {first} 1; begin {second} 1; end {second} 1;"
    host(f"{script} needs {second} 1 {first} 1", pins="task_profiler",
         pins_task_profiler_graph="none", profile_dot="graph")
    assert rows(dump("--dot", "graph-0.dot", "pins_host-0.prof")) == [(0, 1)]
