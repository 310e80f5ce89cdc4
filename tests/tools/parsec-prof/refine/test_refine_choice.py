"""What refine drops from traces with known times, and what its filter and flag then exclude."""

from pathlib import Path

import pytest
from harness import run
from instrumented import build, names, needs_compilers, record
from report_tools import REGION, TASK, Run

MS = 1_000_000


def lay_out(stream, types, time, name, own, *inner):
    """A call is (name, own time, (count, call)...). Returns its end."""
    begin, time = time, time + own
    for count, call in inner:
        for _ in range(count):
            time = lay_out(stream, types, time, *call)
    stream.span(types(name), begin, time + 1, id=begin)
    return time + 2


def drops(*threads, budget=0.02, overhead=3.0, baseline=10 * MS):
    """With a clock of 10 ns, a call is taken to cost 30 to 240 ns."""
    trace, known = Run(), {}

    def types(name):
        if name not in known:
            known[name] = trace.type(name, TASK if name.startswith("task") else REGION)
        return known[name]

    for call in threads:
        lay_out(trace.stream(), types, 0, *call)
    path, = trace.record()
    return run("refine_decide", "drop", path, budget, baseline,
               baseline * (1 + overhead)).stdout.splitlines()


def test_short_and_frequent_goes_and_the_rest_stays():
    hot = ("hot", MS, (1000, ("tiny", 10)), (300, ("small", 500)))
    assert drops(("main", 10, (3, hot), (5, ("rare", 10)), (120, ("long", 50_000)))) == [
        "tiny", "small"]


def test_no_more_is_dropped_than_the_budget_needs():
    main = ("main", 10 * MS, (3000, ("tiny", 10)), (200, ("small", 10)))
    assert drops(main) == ["tiny"]
    assert drops(main, budget=0.001) == ["tiny", "small"]
    assert drops(main, budget=0.5) == []


def test_a_greater_measured_overhead_drops_more():
    main = ("main", 10 * MS, (3500, ("tiny", 10)), (1000, ("small", 10)))
    assert drops(main, overhead=0.001) == ["tiny"]
    assert drops(main, overhead=0.1) == ["tiny", "small"]


def test_the_path_to_a_hot_spot_stays_however_frequent():
    idle = ("poll", 5, (1, ("dispatch", 5)), (1, ("check", 5)))
    busy = ("poll", 5, (1, ("dispatch", 5, (1, ("kernel", 5 * MS)))))
    assert drops(("main", 10, (2000, idle), (1, busy))) == ["check", "spared dispatch"]


def test_recursion_does_not_make_a_function_look_long():
    call = ("descend", 100)
    for _ in range(599):
        call = ("descend", 100, (1, call))
    assert drops(("main", 10, (1, call))) == ["descend"]


def test_tasks_stay():
    assert drops(("main", MS, (2000, ("task", 10, (1, ("tiny", 5)))))) == ["tiny"]


def test_threads_pay_side_by_side():
    thread = ("worker", 10 * MS, (300, ("tiny", 10)))
    assert drops(*[thread] * 4) == []
    assert drops(("worker", 10 * MS, (1200, ("tiny", 10)))) == ["tiny"]


ROW = "grid::Row<unsigned long>::"
SAFE = {"(anonymous namespace)::hidden(char const*)": "::hidden", ROW + "at(int) const": "::at",
        ROW + "operator[](int) const": "::operator[]", "int grid::twice<int>(int)": "grid::twice<",
        ROW + "operator->() const": "::operator->", "cell()": "cell", "EXCLUDE()": "EXCLUDE"}
UNSAFE = ["dot()", "norm()", "scale(int)", "sign()", ROW + "operator*() const",
          ROW + "operator bool() const"]


def decide(what, dropped):
    return run("refine_decide", what, "trace-0.prof", *dropped).stdout


@needs_compilers
def test_the_filter_excludes_just_its_names():
    program, dropped = build("names.cpp"), [*SAFE, *UNSAFE]
    record(program)
    everything = names()
    assert set(dropped) <= everything
    Path("filter").write_text(decide("filter", dropped))
    assert record(program, profile_filter_file="filter") == ""
    assert names() == everything - set(dropped)


@needs_compilers
@pytest.mark.parametrize("args", [(), ("with the lambda",)])
def test_recompiling_with_the_flag_loses_no_kept_function(args):
    record(build("names.cpp"), *args)
    everything = names()
    words = decide("flag", [*SAFE, *UNSAFE]).split()
    expected = {name: word for name, word in SAFE.items() if not args or "operator" in word}
    assert words == list(expected.values())
    Path("flags").write_text("-finstrument-functions-exclude-function-list=" + ",".join(words))
    record(build("names.cpp", "@flags"), *args)
    assert names() == everything - set(expected)


@needs_compilers
def test_there_is_no_flag_without_the_symbols():
    record(build("names.cpp"))
    run("strip", "app")
    assert decide("flag", SAFE) == ""
