"""profile_include, profile_exclude and Score-P's filter files."""

import json
from pathlib import Path

import pytest
from harness import run
from pins_tools import Trace, mca, messages, needs_prof2h5
from region_tools import each, information, inside, names, play, trace

NAMES = ["solve", "solve_2", "io", "f(int, int)", "operator[]", "a,b"]
ALL = each(*(name.replace(" ", "~") for name in NAMES))


def task(name, thread="", id=1):
    return "".join(f"{thread}task {name} {id} {hook};" for hook in ("ready", "begin", "end"))


@pytest.mark.parametrize("patterns, chosen", [
    ("solve", ["solve"]),
    (" solve , io,", ["solve", "io"]),
    ("solve*", ["solve", "solve_2"]),
    ("?o,*_[0-9]", ["solve_2", "io"]),
    ("regex(solve|io)", ["solve", "io"]),
    ("regex([a-z]{2,5}(_[0-9]+)?),operator[]", ["solve", "solve_2", "io", "operator[]"]),
    ("f(int, int),a\\,b", ["f(int, int)", "a,b"]),
])
def test_patterns(patterns, chosen):
    assert play(ALL, profile_include=patterns).stderr == ""
    assert names() == chosen
    assert play(ALL, profile_exclude=patterns).stderr == ""
    assert names() == [name for name in NAMES if name not in chosen]


def test_exclusion_wins_and_the_trace_names_the_filter():
    play(ALL, profile_include="solve*", profile_exclude="*_2")
    assert names() == ["solve"]
    assert {"profile_include": "solve*", "profile_exclude": "*_2"}.items() <= information().items()
    report = " ".join(run("parsec-prof", "report", "run-0.prof").stdout.split())
    assert "Filtered by profile_include solve*; profile_exclude *_2." in report


def test_only_tasks_and_regions_are_filtered():
    script = "".join(f"open {name} 1 {role}; close 1;"
                     for name, role in [("task", 1), ("region", 2), ("runtime", 3), ("wait", 4)])
    play("init;" + script + task("T") + task("U") + each("r"), profile_include="U")
    assert names() == ["runtime", "wait", "U"]


def test_types_from_before_the_trace_are_judged_anew_for_each():
    play(task("T") + task("U") + "set profile_exclude T; init;" + task("T") + task("U") +
         "fini; set profile_exclude U; set profile_filename next; init;" + task("T") + task("U"))
    assert names() == ["U"]
    Path("next-0.prof").replace("run-0.prof")
    assert names() == ["T"]


NESTED = (each("x") + "begin A;" + inside("x", "B", "y") + task("T") + "1:begin z; 1:end z;" +
          "end A;" + each("y") + task("T"))


@pytest.mark.parametrize("params, kept", [
    ({"profile_include": "A"}, "A"),
    ({"profile_include": "tree(A)"}, "A x B y T"),
    ({"profile_include": "tree(regex(A|B)), y"}, "A x B y T y"),
    ({"profile_include": "tree(B, T)"}, "B y T T"),
    ({"profile_include": "during(A)"}, "A x B y T z"),
    ({"profile_include": "tree(A)", "profile_exclude": "B"}, "A x y T"),
    ({"profile_include": "tree(A)", "profile_exclude": "tree(B)"}, "A x T"),
    ({"profile_exclude": "tree(A)"}, "x z y T"),
    ({"profile_exclude": "during(A)"}, "x y T"),
])
def test_a_region_with_all_that_runs_inside_it(params, kept):
    assert play(NESTED, **params).stderr == ""
    assert names() == kept.split()


@pytest.mark.parametrize("opened, closed", [("task A 1 begin", "task A 1 end"),
                                            ("open A 1 2", "close 1")])
def test_a_task_or_a_plain_span_can_be_the_root_of_a_tree(opened, closed):
    play(f"init; {opened}; open x 2 1; close 2;" + each("y") + f"{closed}; open x 2 1; close 2;" +
         each("y"), profile_include="tree(A)")
    assert names() == ["A", "x", "y"]


def test_a_tree_follows_its_task():
    play("init; task T 1 begin; begin A; task T 1 suspend;" + each("out") +
         "1:task T 1 resume; 1:begin in; 1:end in; 1:end A; 1:task T 1 end; 1:begin out; 1:end out",
         profile_include="tree(A)")
    assert names() == ["A", "A", "in"]


def test_a_thread_that_ends_in_a_region_is_no_longer_in_it():
    play("1:begin A;" + each("x") + "1:quit;" + each("y"), profile_exclude="during(A)")
    assert names() == ["y"]


def test_a_child_is_only_in_the_scopes_of_the_thread_that_forked():
    play("1:begin A; begin A; child; init;" + each("x") + "end A;" + each("y"),
         profile_exclude="during(A)")
    next(Path().glob("run-pid*.prof")).replace("run-0.prof")
    assert names() == ["y"]


def test_a_pattern_that_matched_nothing_gets_a_warning():
    result = play(ALL, profile_include="solve,slove,regex(olv)", profile_exclude="nothing*")
    assert messages(result) == [
        'profile_include: "slove", regex(olv) matched no task class or region',
        'profile_exclude: "nothing*" matched no task class or region']


@pytest.mark.parametrize("pattern, said", [("regex(a[)", "regex(a[) is ignored: "),
                                           ("tree(solve", '"tree(solve" is ignored: end it')])
def test_a_bad_pattern_is_ignored_with_a_warning(pattern, said):
    (message,) = messages(play(ALL, profile_include=pattern))
    assert message.startswith("profile_include: " + said)
    assert names() == NAMES


FILTER = r"""# As scorep-score and people write them.
SCOREP_FILE_NAMES_BEGIN
  EXCLUDE */vendor/*  # not ours
  INCLUDE */vendor/keep.c
SCOREP_FILE_NAMES_END

SCOREP_REGION_NAMES_BEGIN EXCLUDE
    solve*   # ends the line: INCLUDE io
    f(int,\ int)	operator\[\]
    \#1
  INCLUDE solve_2
  EXCLUDE MANGLED _ZN2ns*
                  io
SCOREP_REGION_NAMES_END"""

FUNCTIONS = ("define ns::f() _ZN2ns1fEv a.cpp; define lib lib /x/vendor/lib.c;"
             "define keep keep /x/vendor/keep.c;" + ALL + each("ns::f()", "lib", "keep", "#1"))


@pytest.mark.parametrize("start, line_end", [("", "\n"), ("\ufeff", "\r\n"), ("", "\r")])
def test_a_filter_file(start, line_end):
    Path("my filter").write_bytes((start + FILTER.replace("\n", line_end)).encode())
    assert play(FUNCTIONS, profile_filter_file="my filter").stderr == ""
    assert names() == ["solve_2", "a,b", "keep"]


def test_the_filter_that_refine_writes_can_hold_any_name():
    odd = ["a\xa0b", "\u201cq\u201d", "*\u200b"]
    play(each(*odd, "io"))
    assert len(names()) == 4
    Path("filter").write_text(run("refine_decide", "filter", "run-0.prof", *odd).stdout)
    assert play(each(*odd, "io"), profile_filter_file="filter").stderr == ""
    assert names() == ["io"]


@needs_prof2h5
def test_the_trace_keeps_the_file():
    Path("filter").write_text("SCOREP_REGION_NAMES_BEGIN\nEXCLUDE * INCLUDE io gone\n")
    assert messages(play(ALL, profile_filter_file="filter")) == [
        'profile_filter_file: "gone" matched no task class or region']
    assert names() == ["io"]
    assert Trace().information("profile_filter_rules") == Path("filter").read_text()


@pytest.mark.parametrize("text, said", [
    ("EXCLUDE io", 'line 1: found "EXCLUDE", expected SCOREP_REGION_NAMES_BEGIN'),
    ("SCOREP_REGION_NAMES_BEGIN\n\n  exclude io", 'line 3: found "exclude", expected INCLUDE or'),
    ("SCOREP_REGION_NAMES_BEGIN EXCLUDE io\nSCOREP_FILE_NAMES_END", "line 2: found"),
    ("SCOREP_FILE_NAMES_BEGIN EXCLUDE MANGLED io", "expected the pattern of a file"),
    ("S\0C\0", "it has zero bytes, as UTF-16 does (save it as UTF-8)"),
    ("SCOREP_REGION_NAMES_BEGIN\nEXCLUDE io\xa0a", "which has a no-break space"),
    ("SCOREP_REGION_NAMES_BEGIN\nEXCLUDE \u201cio\u201d", "which has curly quotes"),
    ("SCOREP_REGION_NAMES_BEGIN\nEXCLUDE caf\udce9", r'"caf\xE9", which has bytes that are not'),
    (None, "cannot read filter: No such file"),
])
def test_a_bad_file_is_ignored_whole(text, said):
    if text:
        Path("filter").write_text(text, errors="surrogateescape")
    (message,) = messages(play(ALL, profile_filter_file="filter"))
    assert said in message
    assert names() == NAMES and "profile_filter_file" not in information()


def check_that_the_runtime_is_not_blamed():
    report = json.loads(run("parsec-prof", "report", "--json", "run-0.prof").stdout)
    parts = report["breakdown"]
    assert (parts["runtime_overhead_ns"], parts["stalled_workers_ns"]) == (0, 0)
    assert "The filter or the budget left tasks out" in report["verdict"]


def test_the_time_of_excluded_tasks_is_not_the_runtimes():
    run("cholesky", *mca(profile_filename="run", profile_exclude="GEMM"))
    check_that_the_runtime_is_not_blamed()


def test_the_time_of_throttled_tasks_is_not_the_runtimes():
    play("init; loop task tiny 100000 0;" + task("T"), profile_budget="0.01%",
         profile_buffer_size="8K")
    check_that_the_runtime_is_not_blamed()


def test_an_excluded_task_leaves_no_event():
    play("init;" + task("T"), profile_exclude="T")
    assert [kind for kind, items in trace().items() if items] == []
