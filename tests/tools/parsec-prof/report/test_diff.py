"""parsec-prof diff after an edit: constructs whose lines have moved, and findings that changed."""

import json
import re
from pathlib import Path

import pytest
from harness import run
from launching import launch, needs_preloading
from ompt_tools import needs_ompt
from report_tools import Run, sentences, text

MS = 10**6


def diff():
    return json.loads(run("parsec-prof", "diff", "--json", "a", "b").stdout)


def record_counts(name, counts):
    played = Run()
    stream, clock = played.stream(), 0
    for kind, count in counts.items():
        task = played.type(kind)
        for id in range(count):
            stream.span(task, clock, clock + 100, id)
            clock += 100
    played.record(name)


def in_f(*lines_and_counts):
    return {f"f (x.c:{line})": count for line, count in lines_and_counts}


def position(name):
    return name and int(re.search(r"(\w+)\)?$", name)[1], 0)


@pytest.mark.parametrize("a, b, expected", [
    # One moves onto the other's old line.
    (in_f((10, 1), (20, 1)), in_f((20, 1), (30, 1)), {(10, 20), (20, 30)}),
    (in_f((10, 1), (20, 2)), in_f((20, 3), (30, 4)), {(10, 20), (20, 30)}),
    # The same lines, where the counts say that nothing has moved.
    (in_f((10, 1), (20, 2)), in_f((20, 2), (30, 3)), {(10, None), (20, 20), (None, 30)}),
    # A new construct takes the line of an old one, which moves down.
    (in_f((10, 5), (20, 5)), in_f((10, 5), (14, 5), (24, 5)), {(None, 10), (10, 14), (20, 24)}),
    (in_f((10, 5), (20, 5), (35, 5)), in_f((10, 5), (35, 5)), {(10, 10), (20, None), (35, 35)}),
    (in_f((10, 1)), {"g (x.c:10)": 1, "f (y.c:10)": 1}, {(10, None), (None, 10)}),
    ({"f (app+0x1a40)": 1, "app+0x20": 2}, {"f (app+0x1b00)": 1, "app+0x2c": 2},
     {(0x1a40, 0x1b00), (0x20, 0x2c)}),
    ({"step:1": 1}, {"step:2": 1}, {(1, None), (None, 2)}),
])
def test_types_are_followed_to_their_new_lines(a, b, expected):
    record_counts("a", a)
    record_counts("b", b)
    assert {(position(row["a_name"]), position(row["b_name"])) for row in diff()["types"]} \
        == expected


def test_the_text_has_both_names():
    record_counts("a", in_f((10, 1)))
    record_counts("b", in_f((12, 2)))
    output = text("a", "b", command="diff")
    assert re.search(r"^f \(x\.c:10\) +1 +2 .*\n  now f \(x\.c:12\)$", output, re.M)


def record_phases(name, phases):
    """In each phase, four workers run one task each, and all wait for the last."""
    played = Run()
    streams, clock, before = [played.stream() for _ in range(4)], 0, []
    for kind, times in phases.items():
        task = played.type(kind)
        tasks = [stream.span(task, clock, clock + time * MS, id)
                 for id, (stream, time) in enumerate(zip(streams, times))]
        for source in before:
            for target in tasks:
                streams[0].link(source, target, clock)
        clock, before = clock + max(times) * MS, tasks
    played.record(name)


EVEN, UNEVEN = (40, 40, 40, 40), (100, 20, 20, 20)


def test_a_finding_that_is_gone_and_the_gain_that_came():
    record_phases("a", {"f (x.c:10)": UNEVEN, "f (x.c:20)": EVEN})
    record_phases("b", {"f (x.c:20)": (45, 45, 45, 45), "f (x.c:30)": EVEN})
    row, = diff()["findings"]
    assert (row["change"], row["where"], row["b_where"]) == ("gone", "f (x.c:10)", None)
    assert (row["promised_ns"], row["gained_ns"]) == (60 * MS, 55 * MS)
    assert "promised a gain of 60.0 ms, and 55.0 ms came (92%)" \
        in sentences(text("a", "b", command="diff"))


@pytest.mark.parametrize("times, change, promised", [((70, 30, 30, 30), "smaller", 30 * MS),
                                                     (UNEVEN, "unchanged", None),
                                                     ((200, 40, 40, 40), "larger", None)])
def test_a_finding_that_stays(times, change, promised):
    record_phases("a", {"f (x.c:10)": UNEVEN, "g (x.c:20)": EVEN})
    record_phases("b", {"f (x.c:13)": times, "g (x.c:23)": EVEN})
    row, = diff()["findings"]
    assert (row["change"], row["b_where"], row["promised_ns"]) == (change, "f (x.c:13)", promised)
    assert "in f (x.c:10), now in f (x.c:13)." in text("a", "b", command="diff")


PROGRAM = """
#include <unistd.h>
int main(void)
{
%s
#pragma omp parallel for num_threads(4) %s
    for (int i = 0; i < 8; i++)
        usleep(i == 0 ? 400000 : i == 1 ? 300000 : 1000);
    return 0;
}
"""


@needs_ompt
@needs_preloading
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_loop_that_moves_and_gets_another_schedule(compiler):
    for name, edit in (("a", ("", "")), ("b", ("\n" * 3, "schedule(dynamic)"))):
        Path("app.c").write_text(PROGRAM % edit)
        run(compiler, "-g", "-O1", "-fopenmp", "app.c", "-o", "app")
        launch("-o", name, "--", "./app", env={"OMP_WAIT_POLICY": "passive"})
    result = diff()
    row = result["findings"][0]
    assert row["b_cause"] == "imbalance" and "main (app.c:" in row["b_where"]
    assert row["a_where"] != row["b_where"]
    assert ("parallel main (app.c:6)", "parallel main (app.c:9)") in [
        (row["a_name"], row["b_name"]) for row in result["types"]]
    assert (result["waits"][0]["a_where"], result["waits"][0]["b_where"]) == (
        "omp join in main (app.c:6)", "omp join in main (app.c:9)")
