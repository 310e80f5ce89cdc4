"""Regions by name: with no set-up, in three languages, mismatched, and in tasks that move."""

import json
import shutil
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run
from pins_tools import files, messages
from region_tools import each, inside, names, play, trace

TRACED = {"PARSEC_MCA_profile_filename": "run"}


@pytest.mark.parametrize("host", ["regions_host", "regions_host_static"])
def test_a_program_with_only_regions_gets_a_whole_trace(host):
    assert play(inside("a", "b", "a") + each("c"), name=host).stderr == ""
    items = trace()
    assert names(items) == ["a", "b", "a", "c"]
    outer, middle, inner, after = items["span"]
    assert inner["end"] <= middle["end"] <= outer["end"] <= after["begin"]
    assert files() == ["run-0.prof"]


def test_without_a_trace_regions_do_and_say_nothing():
    result = play("begin a; end b; end a; end a", profile_filename="<none>", profile_exclude="x")
    assert (result.stderr, files()) == ("", [])


def test_the_host_can_start_the_trace_inside_a_region():
    result = run("regions_host", "begin main", "set profile_filename run", "init", "begin a",
                 "end a", "end main", "fini", "kill", status=-9)
    assert (names(), result.stderr) == (["a"], "")


def test_the_host_can_join_a_trace_that_a_region_started():
    play("begin main; init; task T 1 begin; task T 1 end; fini; end main")
    assert names() == ["main", "T"]


def test_a_region_can_have_the_name_of_a_task_class():
    assert play(each("T") + "task T 1 begin;" + each("T") + "task T 1 end").stderr == ""
    assert names() == ["T", "T", "T"]


def test_a_forked_child_leaves_the_trace_alone():
    play("begin a; fork child; end a")
    assert (names(trace(status=3)), files()) == (["a"], ["run-0.prof"])


def test_a_child_has_no_ends_of_regions_that_began_in_its_parent():
    assert play("begin a; child; init;" + each("b") + "end a").stderr == ""
    next(Path().glob("run-pid*.prof")).replace("run-0.prof")
    assert names() == ["b"]


def test_each_thread_has_its_own_regions():
    assert play("begin a; 1:begin b; end a; 1:end b; 1:quit").stderr == ""
    assert [(span["type"], span["stream"]) for span in trace()["span"]] == [("a", 0), ("b", 1)]


@pytest.mark.parametrize("script, spans, ended, still_open, outcome", [
    ("begin a; begin b; end a; end b", ["a", "b"], "a", "b", "both end here"),
    ("begin a; begin b; end c; end b; end a", ["a", "b"], "c", "b", "the end is ignored"),
    ("begin a; begin b; end c; end a", ["a", "b"], "c", "b", "the end is ignored"),
    ("begin a; begin b; end a; end b;" * 3, ["a", "b"] * 3, "a", "b", "both end here"),
])
def test_a_mismatch_gets_one_message_that_names_both(script, spans, ended, still_open, outcome):
    assert messages(play(script + ";" + each("after"))) == [
        f'the region "{ended}" ends, but the open region is "{still_open}"; {outcome}']
    assert names() == spans + ["after"]


def test_an_end_with_nothing_open():
    assert messages(play(each("a") + "end a")) == [
        'the region "a" ends, but none is open; the end is ignored']
    assert names() == ["a"]


def test_a_misspelt_end_in_a_long_loop():
    assert len(messages(play("begin all; loop typo step 300000 0; end all"))) == 1
    assert "spans 300001, errors 0" in run("dbpreader", "check", "run-0.prof").stdout


def test_a_pause_lets_open_regions_end():
    play("begin a; pause; begin b; 1:begin c; 1:end c; resume; end b; pause; end a; resume;" +
         each("d"))
    assert names() == ["a", "d"]


def test_regions_follow_their_task_to_another_thread():
    result = play("""begin outside; task T 1 begin; begin a; begin b; task T 1 suspend; end outside
                     1:task T 1 resume; 1:end b; 1:task T 1 suspend
                     task T 1 resume; end a; task T 1 end""")
    assert result.stderr == "" and trace()["error"] == []
    shape = [(s["type"], s["stream"], "resumed" in s, "suspended" in s) for s in trace()["span"]]
    assert shape == [("outside", 0, False, False),
                     ("T", 0, False, True), ("a", 0, False, True), ("b", 0, False, True),
                     ("T", 1, True, True), ("a", 1, True, True), ("b", 1, True, False),
                     ("T", 0, True, False), ("a", 0, True, False)]


@pytest.mark.parametrize("pins", ["task_profiler", "none"])
def test_two_fibers_in_a_region_of_one_name_each_get_their_own_time(pins):
    play("""init; define solve; task T 1 begin; begin solve; task T 1 suspend
            task T 2 begin; begin solve; spin 100000; task T 2 suspend
            task T 1 resume; end solve; task T 1 end
            task T 2 resume; spin 100000; end solve; task T 2 end""", pins=pins)
    times, begin = {}, trace()["span"][0]["begin"]
    for span in trace()["span"]:
        if span["type"] == "solve":
            times[span["id"]] = times.get(span["id"], 0) + span["end"] - span["begin"]
    first, second = times.values()
    assert second >= 199e6 and first + second <= trace()["span"][-1]["end"] - begin
    report = json.loads(run("parsec-prof", "report", "--json", "run-0.prof").stdout)
    solve = next(row for row in report["types"] if row["name"] == "solve")
    assert (solve["count"], solve["max_ns"]) == (2, second)


@pytest.mark.parametrize("excluded", ["", "setup"])
def test_guards_end_their_regions_however_the_scope_is_left(excluded):
    env = {**TRACED, "PARSEC_MCA_profile_exclude": excluded}
    assert run("regions_guards", env=env).stderr == ""
    every = ["all", "solve", "setup", "step 1", "solve", "setup", "step 2", "caught", "text"]
    assert names() == [name for name in every if name != excluded]


@pytest.mark.skipif(not shutil.which("gfortran"), reason="there is no gfortran")
@pytest.mark.skipif("-fsanitize" in (BUILD / "compile_commands.json").read_text(),
                    reason="a sanitized library needs a sanitized host")
def test_fortran():
    run("gfortran", "-std=f2003", "-O2", "-Wall", "-Werror",
        ROOT / "contrib/fortran/parsec_prof.f90", ROOT / "tests/parsec_prof/regions/regions.f90",
        f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lparsec_prof")
    assert run(Path("a.out").resolve()).stderr == ""
    assert run(Path("a.out").resolve(), env=TRACED).stderr == ""
    assert names() == ["all", "step 1", "by handle", "step 2", "by handle"]
