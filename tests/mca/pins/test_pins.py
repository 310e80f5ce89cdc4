"""Selecting and loading modules, the order of their callbacks, and task_profiler."""

import errno
import shutil
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run
from pins_tools import Trace, files, host, mca, messages, needs_prof2h5
from reading import dump

ECHO = {"pins": "echo", "pins_path": BUILD / "tests"}
TASK = "begin T 1; end T 1"
PHASES = "; ".join(f"open {phase}; close {phase}" for phase in range(7))


def compile_module(source, name, *flags):
    Path("modules").mkdir(exist_ok=True)
    headers = [f"-I{ROOT}/parsec_prof/include"]
    output = f"modules/pins_{name}.so"
    run("cc", "-shared", "-fPIC", "-Wl,-z,defs", *headers, *flags, "-o", output, source)


def test_without_parameters_nothing_happens():
    result = host(TASK)
    assert (result.stdout, result.stderr, files()) == ("init 0\nfini 0\n", "", [])


@pytest.mark.parametrize(
    "params, expected",
    [
        ({"pins": "task_profiler"}, ["pins_host-0.prof"]),
        ({"mca_pins": " task_profiler, task_profiler,"}, ["pins_host-0.prof"]),
        ({"pins": "task_profiler", "profile_filename": "mine"}, ["mine-0.prof"]),
        ({"pins": "task_profiler", "profile_filename": "<none>"}, []),
        ({"pins": "alperf"}, []),
    ],
)
def test_a_module_that_records_starts_a_trace(params, expected):
    assert host(TASK, **params).stderr == ""
    assert files() == expected


@needs_prof2h5
@pytest.mark.parametrize("params, spans", [({}, 1), ({"pins": "none"}, 0), ({"pins": "alperf"}, 0)])
def test_a_trace_has_tasks_unless_other_modules_are_chosen(params, spans):
    host(TASK, profile_filename="t", **params)
    assert len(Trace().events) == spans


@pytest.mark.parametrize("name", ["pappi", "../tests/pins_echo"])
def test_an_unknown_module_is_named_with_the_choices(name):
    result = host(TASK, pins=f"{name},task_profiler")
    [message] = messages(result)
    assert message.startswith(f'pins: there is no module "{name}"')
    for choice in ("alperf", "iterators_checker", "print_steals", "task_profiler", "pins_path"):
        assert choice in message
    assert result.stdout == "init -2\nfini 0\n"
    assert files() == ["pins_host-0.prof"]


def test_beside_parsec_its_parameters_are_left_alone():
    result = host(f"init 1; {TASK}; fini", mca_pins="ptg_to_dtd", profile_dot="graph", **ECHO)
    assert "echo fini" in result.stderr and "ptg_to_dtd" not in result.stderr
    assert files() == []


@pytest.mark.parametrize("program", ["pins_host", "pins_host_static"])
def test_a_module_is_built_outside_the_tree(program):
    shutil.copy(ROOT / "contrib/examples/module/longest.c", ".")
    compile_module("longest.c", "longest")
    script = f"{TASK}; thread; begin U 2; spin 100000; end U 2; join; begin T 3; end T 3"
    result = host(script, name=program, pins="longest", pins_path="/absent:modules")
    [message] = messages(result)
    assert message.startswith("longest: U 2 took ") and float(message.split()[-2]) >= 100


@pytest.mark.parametrize(
    "definition, complaint",
    [
        ("int other", "does not define parsec_prof_module"),
        ('MODULE = {sizeof parsec_prof_module, 99, 0, "odd"}', "version 99 of the module"),
        ('MODULE = {sizeof parsec_prof_module, 1, 8, "odd"}', "of a later parsec_prof"),
        ('MODULE = {sizeof parsec_prof_module, 1, 0, "even"}', 'must have the name "odd"'),
        (None, "cannot load the module odd"),
    ],
)
def test_a_file_that_is_no_usable_module_is_explained(definition, complaint):
    Path("odd.c").write_text(f"#include <parsec_prof/module.h>\n{definition or ''};")
    compile_module("odd.c", "odd", "-DMODULE=const parsec_prof_module_t parsec_prof_module")
    if not definition:
        Path("modules/pins_odd.so").write_text("text")
    result = host(TASK, pins="odd", pins_path="modules")
    assert complaint in result.stderr and "modules/pins_odd.so" in result.stderr
    listing = run("parsec-prof", "params", "--mca", "pins_path", "modules", "odd").stdout
    assert "Module odd (unusable)" in listing and complaint in " ".join(listing.split())


def test_a_constructor_does_not_deadlock_with_a_start_that_loads_a_module():
    result = run("pins_constructor_host", BUILD / "tests/constructor.so",
                 *mca(pins="missing,print_steals"), timeout=60)
    assert result.stdout == f"init: {-errno.EBUSY}\nafter one fini: 1\nafter both: 0\n"
    assert result.stderr.count("may be waiting to load a library") == 1


def test_callbacks_come_in_order():
    script = """begin T 9; end T 9; init; pool 7; created T 1; ready T 1; begin T 1; suspend T 1
        thread; worker 5; resume T 1; spawn T 1 T 2; end T 1; join
        needs T 2 T 1; open 3; close 3; unpool 7; fini; begin T 9"""
    task = "T(minus=-1, small=200, half=0.5, word=full) recorded="
    assert messages(host(script, mca_pins="task_profiler", **ECHO), "echo ") == [
        *("init loud", "worker_begin 0", "8", f"4 {task}0", f"5 {task}0", f"0 {task}0"),
        *(f"3 {task}1", "worker_begin 5", f"2 {task}0", "7", f"1 {task}1", "worker_end 5"),
        *("6", "38", "39", "9", "worker_end 0", "fini"),
    ]


def test_a_module_that_fails_leaves_the_others_running():
    result = host(TASK, pins_echo_mode="fail", mca_pins="iterators_checker", **ECHO)
    assert messages(result, "echo ") == ["init fail"]
    assert result.stdout.startswith("init -1\n") and "1 tasks" in result.stderr


def test_exit_ends_the_modules():
    assert messages(host(f"init; {TASK}; exit", **ECHO))[-2:] == ["echo worker_end 0", "echo fini"]


def test_a_forked_child_calls_no_module_until_it_starts_them():
    said = messages(host("open 0; fork; open 1; fini; wait; open 2", **ECHO), "echo ")
    assert said == ["init loud", "worker_begin 0", "32", "36", "worker_end 0", "fini"]
    said = messages(host("init; open 0; fork; init; open 1; wait; fini", **ECHO), "echo ")
    assert said[3:8] == ["init loud", "worker_begin 0", "34", "worker_end 0", "fini"]


@needs_prof2h5
@pytest.mark.parametrize(
    "events, expected",
    [
        ("", "T RELEASE_DEPS"),
        ("SELECT_BEGIN,Schedule", "SELECT_TASK SCHEDULE_TASKS"),
        ("exec, data_flush_begin", "T DATA_FLUSH"),
        (
            "all",
            "T SELECT_TASK PREPARE_INPUT COMPLETE_EXEC RELEASE_DEPS SCHEDULE_TASKS ACTIVATE_CB "
            "DATA_FLUSH",
        ),
    ],
)
def test_phases_are_chosen_by_name(events, expected):
    result = host(f"{TASK}; {PHASES}", pins="task_profiler", pins_task_profiler_event=events)
    assert result.stderr == ""
    names = Trace().events.name
    assert [name.replace("PARSEC RUNTIME::", "") for name in names] == expected.split()


def test_an_unknown_phase_is_named_with_the_choices():
    [message] = messages(host(TASK, pins="task_profiler", pins_task_profiler_event="exec,relase"))
    assert '"relase"' in message and "release_deps" in message


@needs_prof2h5
def test_phases_nest_to_any_depth():
    host("open 3;" * 100 + "close 3;" * 101, pins="task_profiler")
    events = Trace().events
    assert len(events) == 100 and events.end.is_monotonic_decreasing


@needs_prof2h5
@pytest.mark.parametrize("graph, nb_links", [("all", 2), ("dependency", 1), ("none", 0)])
def test_a_task_moves_between_threads_with_its_links(graph, nb_links):
    script = """worker 0; pool 7; begin T 1; spawn T 1 T 2; suspend T 1
        thread; worker 1; resume T 1; end T 1; join; ready T 2; begin T 2; end T 2; needs T 2 T 1"""
    host(script, pins="task_profiler", pins_task_profiler_graph=graph)
    trace = Trace()
    streams = trace.table("streams").set_index("stream_id").description
    events = trace.events
    spans = list(zip(events.id, events.stream_id.map(streams), events.taskpool_id))
    assert spans == [(1, "0", 7), (1, "1", 7), (2, "0", 7)]
    assert list(trace.table("infos/T").half) == [0.5, 0.5, 1]
    links = trace.table("links")
    assert sorted(zip(links["from"], links["to"])) == [(0, 2), (1, 2)][2 - nb_links:]
    assert len(trace.table("marks")) == (graph == "all")


@needs_prof2h5
def test_a_task_that_began_in_a_pause_has_no_end():
    script = "begin T 1; pause; end T 1; begin T 2; open 3; resume_all; close 3; end T 2"
    host(script, pins="task_profiler")
    trace = Trace()
    assert list(trace.events.id) == [1] and trace.table("errors").empty


def test_params_lists_every_parameter_and_module():
    env = {"PARSEC_MCA_pins_path": BUILD / "tests", "PARSEC_MCA_profile_keep": 7}
    text = run("parsec-prof", "params", env=env).stdout
    assert "profile_keep (default: all; now: 7)\n    How many" in text
    assert "Module task_profiler (built in)" in text
    assert "pins_task_profiler_event (default: release_deps,exec_begin)" in text
    assert "Says what it is told.\n  pins_echo_mode (default: loud)\n      loud, quiet" in text
    for module in (BUILD / "lib/parsec_prof").glob("pins_*.so"):
        assert f"Module {module.stem[5:]} ({module})" in text
    assert "alperf" not in run("parsec-prof", "params", "steals").stdout
    assert "nothing" in run("parsec-prof", "params", "nothing", status=1).stderr
    run("parsec-prof", "params", "--wrong", status=2)


@pytest.mark.parametrize("case, words", [
    ("regions", "Regions that were nested too deeply"), ("name", "Some regions were not recorded"),
    ("phases", "Phases that were nested too deeply"), ("class", "class was not defined")])
def test_what_pins_cannot_record_is_missed_in_each_trace(case, words):
    run("pins_overreach", case)
    for name in ("first", "second"):
        [missed] = dump(f"{name}-0.prof", command="check", status=3)["missed"]
        assert words in missed["reason"]
