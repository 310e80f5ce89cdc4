"""The drop-in under a runtime that is put together as PaRSEC is: its parameters, the edges of the
graph, and the parameters of open tasks. small_program.c describes the graph."""

import json
import os
import shutil

import h5py
import pytest
from dbp_calls import events, only_file
from harness import BUILD, program, run

DROPIN = BUILD / "lib" / "libparsec_prof_dropin.so"
SMALL = program("small_known")
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2]
needs_mpirun = pytest.mark.skipif(not shutil.which("mpirun"), reason="needs Open MPI")
needs_papi = pytest.mark.skipif(not (BUILD / "lib/parsec_prof/pins_papi.so").exists(),
                                reason="needs PAPI")


def preloaded(*args, **options):
    return run(*args, env={"LD_PRELOAD": DROPIN}, **options)


def report(*flags, status=0):
    return json.loads(run("parsec-prof", "report", "--json", *flags, ".", status=status).stdout)


def tables():
    run("prof2h5", "-o", "t.h5", ".")
    with h5py.File("t.h5") as file:
        return {name: file[name][:] for name in ("events", "event_types", "links", "task_counters")}


def edges():
    found = tables()
    names = [name.decode() for name in found["event_types"]["name"]]
    return sorted(tuple((names[link[f"{end}_type"]], link[f"{end}_id"] // 10,
                         link[f"{end}_node_id"]) for end in ("from", "to"))
                  for link in found["links"])


def expected_edges(nb_ranks, copy="copy (not traced)"):
    def task(name, k):
        return name, k, k % nb_ranks
    return sorted([(task("chain::panel", k), task(name, k))
                   for k in range(4) for name in ("chain::update", copy)] +
                  [(task(copy, k), task("chain::panel", k + 1)) for k in range(3)])


@needs_papi
@pytest.mark.parametrize("launcher", [[], ["parsec-prof", "run", "--"]])
def test_our_pairs_after_two_dashes(launcher):
    pairs = ["--mca", "pins", "papi", "--mca", "pins_papi_event", "perf::TASK-CLOCK"]
    (run if launcher else preloaded)(*launcher, SMALL, "ptg", "--", *pairs)
    assert [name for name in os.listdir() if name.endswith(".prof")] == ["small_known-0.prof"]
    counters = tables()["task_counters"]
    assert len(counters) == 9 and counters.dtype.names == ("event", "perf::TASK-CLOCK")


@pytest.mark.parametrize("launcher", [[], ["parsec-prof", "run", "--"]])
def test_a_name_and_a_filter_after_two_dashes(launcher):
    pairs = ["--mca", "profile_filename", "mine", "--mca", "profile_exclude", "*update"]
    (run if launcher else preloaded)(*launcher, SMALL, "ptg", "--", *pairs)
    assert "mine-0.prof" in os.listdir()
    assert {row["name"]: row["count"] for row in report()["types"]} == {"chain::panel": 4}


@needs_papi
@needs_mpirun
@pytest.mark.parametrize("launcher", [["-x", f"LD_PRELOAD={DROPIN}"],
                                      [program("parsec-prof"), "run", "--"]])
def test_pairs_given_to_mpirun(launcher):
    run(*MPIRUN, "--mca", "pins", "papi", "--mca", "profile_filename", "job", *launcher,
        SMALL, "ptg")
    assert {"job-0.prof", "job-1.prof"} <= set(os.listdir())
    assert len(tables()["task_counters"]) == 10


@pytest.mark.parametrize("flag, name", [("--mca", "profile_buffer_size"),
                                        ("-mca", "pins_papi_event")])
def test_a_parameter_without_a_trace_is_not_met_with_silence(flag, name):
    result = preloaded(SMALL, "ptg", "--", flag, name, "1M")
    assert f"{name} has no effect" in result.stderr and os.listdir() == []
    assert preloaded(SMALL, "ptg").stderr == ""


@pytest.mark.parametrize("mode, copy", [("ptg", "copy (not traced)"),
                                        ("dtd", "class 2 (not traced)")])
def test_edges_and_the_critical_path(mode, copy):
    run("parsec-prof", "run", SMALL, mode)
    assert edges() == expected_edges(1, copy)
    figures = report()
    path = figures["critical_path"]
    panels = next(row for row in figures["types"] if row["name"] == "chain::panel")
    on_path = {row["name"]: row for row in path["classes"]}
    if on_path["chain::panel"]["tasks"] == 4:  # unless an update was held up for long
        assert on_path["chain::panel"]["task_ns"] == panels["total_ns"]
    assert on_path["chain::update"]["tasks"] == 1 and path["complete"]
    assert (figures["lost"]["unrecorded_tasks"], figures["lost"]["untraced_tasks"]) == (0, 4)
    assert figures["figures"] == [{"name": "GFLOPS", "value": 12.5}]


@needs_mpirun
def test_edges_between_ranks_are_recorded_once():
    run(*MPIRUN, program("parsec-prof"), "run", SMALL, "ptg")
    assert edges() == expected_edges(2)


def test_edges_can_be_turned_off():
    run("parsec-prof", "run", "--mca", "pins_task_profiler_graph", "none", SMALL, "ptg")
    assert edges() == [] and report()["tasks"] == 9


@needs_papi
def test_tasks_that_go_to_a_gpu_leave_a_whole_trace_with_counters():
    result = preloaded(SMALL, "gpu", "--", "--mca", "pins", "papi")
    assert "too short" not in result.stderr and report()["tasks"] == 9
    assert len(tables()["task_counters"]) == 4


def test_an_unknown_release_runs_and_the_report_says_why_it_has_no_edges():
    run("parsec-prof", "run", program("small_unknown"), "ptg")
    figures = report(status=3)
    assert figures["tasks"] == 9 and figures["critical_path_ns"] is None
    assert "dependencies between tasks are not recorded" in figures["missed"][0]["reason"]


def test_an_open_task_has_its_parameters():
    preloaded(SMALL, "killed", "--", "--mca", "profile_filename", "t", status=-9)
    figures = report(status=3)
    assert [(row["type"], row["parameters"]["k"]) for row in figures["open_spans"]] == [
        ("chain::panel", 2)]
    assert (figures["lost"]["unfinished_tasks"], figures["lost"]["unrecorded_tasks"]) == (2, 0)
    assert "Events are missing" not in figures["verdict"]


def test_finished_tasks_read_as_parsec_recorded_them():
    preloaded(SMALL, "ptg", "--", "--mca", "profile_filename", "t")
    assert set(tables()["events"]["flags"]) == {0}
    recorded = events(only_file("t-0.prof"), "key", "flags", "payload")
    assert {(key % 2, flags, payload is None) for key, flags, payload in recorded} == {
        (0, 0, True), (1, 9, False)}
