"""PaRSEC's tracing interface, linked into a program and preloaded over a stand-in for libparsec.
The programs are in tests/mca/backends/parsec, and check every call's result themselves."""

import os
import re
import signal
import socket
import struct
from collections import Counter

import h5py
import pandas
import pytest
from dbp_calls import begins, dump, events, only_file
from harness import BUILD, ROOT, run

DROPIN = BUILD / "lib" / "libparsec_prof_dropin.so"
NB_SPANS = 20000
NO_TASKPOOL = 0xFFFFFFFF


def preloaded(program, scenario, *args, env=None, **options):
    return run(program, scenario, *args, env={"LD_PRELOAD": DROPIN, **(env or {})}, **options)


@pytest.fixture(params=["linked", "preloaded"])
def host(request):
    """Runs a scenario, which must print no warning unless `warns` is set."""

    def run_scenario(*args, warns=False, **options):
        if request.param == "linked":
            result = run("dropin_linked", *args, **options)
        else:
            result = preloaded("dropin_host4", *args, **options)
        assert warns or result.stderr == ""
        return result

    return run_scenario


def ids(path):
    return [event["id"] for event in begins(only_file(path))]


def type_names(path):
    with h5py.File(path) as file:
        return {row["type"]: row["name"].decode() for row in file["event_types"][:]}


def given_information(thread):
    """Without the thread's binding, which the recorder adds."""
    return [pair for pair in thread["information"] if pair[0] != "cpus"]


def test_stand_in_needs_the_preload():
    run("dropin_host4", "every_call", status=70)


def test_exports_are_the_header_and_what_we_stand_in_front_of():
    header = (ROOT / "mca/backends/parsec/include/parsec/profiling.h").read_text()
    declared = re.findall(r"^\w[\w ]* \*?((?:parsec_)?profil\w+)[(;]", header, re.MULTILINE)
    exported = [line.split()[-1] for line in run("nm", "-D", "--defined-only", DROPIN).stdout
                .splitlines()]
    wrapped = {"parsec_release_dep_fct", "dtd_release_dep_fct", "parsec_pins_init",
               "parsec_pins_register_callback", "parsec_pins_unregister_callback"}
    assert sorted(exported) == sorted(set(declared) - {"parsec_profiling_stream_t"} | wrapped)
    others = ["dictionary", "dictionary_init", "dictionary_free", "add_taskpool_properties",
              "register_property", "evaluate_property", "find_property",
              "find_profiling_task_class"]
    assert not {f"parsec_profiling_{name}" for name in others} & set(exported)


def test_every_call_and_macro(host):
    host("every_call")
    assert os.listdir() == ["t-0.prof"]
    file = only_file("t-0.prof")
    assert file["label"] == "a label"
    assert [thread["name"] for thread in file["threads"]] == ["main"]
    given, filled = (struct.pack("<i", value).hex() for value in (21, 42))
    wide = 2**64 - 1
    assert events(file, "key", "id", "taskpool", "flags", "payload") == [
        (2, 1, 7, 7, given), (3, 1, 7, 9, filled),
        (2, wide, NO_TASKPOOL, 0, None), (3, wide, NO_TASKPOOL, 1, filled),
        (2, 3, 7, 0, None), (3, 3, 7, 0, None),
        (2, 4, 7, 1, given), (3, 4, 7, 6, None),
        (2, 5, 7, 7, filled), (3, 5, 7, 0, None),
        (2, 6, 1, 0, None), (3, 6, 1, 0, None),
        (2, 7, 7, 1, given), (3, 7, 7, 2, None),
        (2, 8, 7, 1, filled), (3, 8, 7, 5, filled),
    ]


def test_payloads_have_the_size_of_the_first_definition(host):
    host("payloads")
    traces = dump("t-0.prof")
    assert traces["types"][1] == ["twice", "12AB34", "a{int32_t}", 4]
    payloads = {event["id"]: event["end"]["payload"] for event in begins(traces["files"][0])}
    assert payloads == {1: "5a" * 4, 2: "5a" * 4, 3: "5a" * 200, 4: "5a" + "00" * 199,
                        5: "5a" * 2999 + "00", 6: None, 7: "5a" * 8}


def test_information(host):
    host("information")
    file = only_file("t-0.prof")
    assert [value for key, value in file["information"] if key == "repeated"] == ["new", "old"]
    information = dict(file["information"])
    assert information.items() >= {
        "early": "before init", "d": "0.25", "i": "-3", "u": str(2**64 - 1), "s": "text",
        "D": "1e+100", "I": "4", "U": "5", "S": "",
        "hostname": socket.gethostname(), "cwd": os.getcwd()}.items()
    assert "late" not in information
    assert dict(given_information(file["threads"][0])) == {
        "text": "mine", "d": "0.5", "i": "-6", "u": str(2**64 - 2), "s": "more",
        "D": "7", "I": "8", "U": "9", "S": "last"}

    following = only_file("next-0.prof")
    assert following["information"].count(["early", "before init"]) == 1
    assert ["late", "after fini"] in following["information"]
    assert [given_information(thread) for thread in following["threads"]] == [[]]


def test_threads_share_names_and_spans(host):
    host("threads")
    run("prof2h5", "-o", "t.h5", "t-0.prof")
    spans, names = pandas.read_hdf("t.h5", "events"), type_names("t.h5")
    assert Counter(spans.type.map(names)) == {"handed": 8, **{f"name {i}": 8 for i in range(5000)}}
    crossing = spans[spans.stream_id != spans.end_stream_id]
    assert set(crossing.type.map(names)) == {"handed"}
    assert crossing.end_stream_id.nunique() == 8


def test_times_count_from_the_first_start(host):
    before, after = map(int, host("times").stdout.split())
    (begin,), (end,) = events(only_file("t-0.prof"), "time")
    tolerance = 1_000_000
    assert 20_000_000 <= before <= after
    assert before - tolerance <= begin <= end <= after + tolerance


def test_roles_come_from_the_names(host):
    host("runtime")
    run("prof2h5", "-o", "t.h5", "t-3.prof")
    with h5py.File("t.h5") as file:
        roles = {row["name"].decode(): row["role"].decode() for row in file["event_types"][:]}
        assert list(file["infos/app::GEMM"]["tcid"]) == [7] * 5
        assert [role.decode() for role in file["streams"]["role"]] == [
            "worker", "communication", "device"]
    assert roles == {"app::GEMM": "task", "PARSEC RUNTIME::RELEASE_DEPS": "runtime",
                     "MPI_ACTIVATE": "communication", "movein": "transfer"}


def test_parameters_of_parsec_draw_no_complaint_and_no_second_record(host):
    theirs = {"mca_pins": "task_profiler,ptg_to_dtd,papi,alperf", "profile_dot": "graph",
              "profile_buffer_pages": 256, "profile_file_resize": 4, "profile_keys": 512,
              "profile_show_profiling_performance": 1, "pins_papi": 1, "runtime_num_cores": 2,
              "pins_task_profiler_event": "select", "profile_filename": "<app>"}
    host("runtime", *(word for pair in theirs.items() for word in ("--mca", *pair)))
    host("runtime", env={"PARSEC_MCA_pins": "task_profiler", "PARSEC_MCA_profile_keep": 0,
                         **{f"PARSEC_MCA_{name}": value for name, value in theirs.items()}})
    assert os.listdir() == ["t-3.prof"]
    assert len(events(only_file("t-3.prof"))) == 2 * 11


@pytest.mark.parametrize("included, nb_spans, nb_ranges", [("*::GEMM", 11, 4), ("other", 6, 0)])
def test_filters_choose_tasks_for_the_trace_and_for_modules(host, included, nb_spans, nb_ranges):
    result = host("runtime", warns=True, env={
        "PARSEC_MCA_profile_include": included, "PARSEC_MCA_pins": "nvtx",
        "PARSEC_MCA_pins_nvtx_library": BUILD / "tests/stand_in_tool.so"})
    assert len(events(only_file("t-3.prof"))) == 2 * nb_spans
    assert result.stderr.count("nvtx push 0 app::GEMM\ntool: nvtx pop 0\n") == nb_ranges


def test_selecting_a_module_makes_parsec_trace():
    def seen(*args, **env):
        env = {f"PARSEC_MCA_{name}": value for name, value in env.items()}
        return preloaded("dropin_host4", "parameters", *args, env=env).stdout.split()

    assert seen() == seen(pins="none") == ["-", "-"]
    assert seen(mca_pins="papi") == ["-", "papi"]
    assert seen(pins="papi") == seen("--mca", "pins", "papi") == ["dropin_host4", "task_profiler"]
    assert seen("--mca", "profile_filename", "mine", pins="papi", mca_pins="x") == [
        "mine", "x,task_profiler"]
    linked = run("dropin_linked", "parameters", env={"PARSEC_MCA_pins": "papi"})
    assert linked.stdout.split() == ["-", "-"]


@pytest.mark.skipif(not (BUILD / "lib/parsec_prof/pins_papi.so").exists(), reason="needs PAPI")
def test_papi_counts_the_tasks_of_workers(host):
    host("runtime", warns=True, env={
        "PARSEC_MCA_pins": "papi", "PARSEC_MCA_pins_papi_event": "perf::TASK-CLOCK"})
    run("prof2h5", "-o", "t.h5", "t-3.prof")
    spans = pandas.read_hdf("t.h5", "events")
    with h5py.File("t.h5") as file:
        counters = file["task_counters"][:]
    assert len(spans) == 11
    tasks = spans.iloc[counters["event"]]
    assert list(tasks.type.map(type_names("t.h5"))) == ["app::GEMM"] * 4
    assert list(tasks.id) == [1, 2, 3, 4]
    for milliseconds, counted in zip(tasks.id, counters["perf::TASK-CLOCK"]):
        assert counted >= 0.9e6 * milliseconds


def test_a_rank_that_is_not_traced(host):
    host("runtime", env={"PARSEC_MCA_profile_ranks": "0"})
    assert os.listdir() == []


def test_without_init_nothing_is_written(host):
    host("without_init", env={"PARSEC_MCA_profile_filename": "unused"})
    assert os.listdir() == []


def test_calls_out_of_order(host):
    host("out_of_order", warns=True)
    assert os.listdir() == ["t-0.prof"]
    assert events(only_file("t-0.prof"), "id") == [(2,), (2,)]


def test_a_missing_start_is_reported(host):
    assert "parsec_profiling_start was never called" in host("never_started", warns=True).stderr
    assert ids("t-0.prof") == []


def test_release_3_needs_no_start():
    assert preloaded("dropin_host3", "never_started").stderr == ""
    assert ids("t-0.prof") == [1]


def test_several_traces_in_one_process(host):
    host("several_traces")
    assert (ids("first-0.prof"), ids("second-0.prof")) == ([1], [2])
    third = only_file("third-5.prof")
    assert third["rank"] == 5
    assert events(third, "id", "payload") == [(4, struct.pack("<q", 9).hex()), (4, None)]


def test_reset_forgets_only_the_events(host):
    host("reset")
    assert (sorted(os.listdir()), os.listdir("elsewhere")) == (["elsewhere", "t-0.prof"], [])
    file = only_file("t-0.prof")
    assert ids("t-0.prof") == [2]
    assert file["information"].count(["kept", "rank"]) == 1
    assert given_information(file["threads"][0]) == [["kept", "stream"]]


def test_flush_frees_names_and_keys(host):
    host("flush")
    assert [(event["type"], event["id"], event["payload"]) for event in
            begins(only_file("t-0.prof"))] == [("old", 1, None), ("work", 3, "41")]


@pytest.mark.parametrize("scenario, status", [("killed", -signal.SIGKILL), ("without_fini", 0)])
def test_no_event_is_lost_without_fini(host, scenario, status):
    host(scenario, status=status)
    file = only_file("t-0.prof")
    *whole, last = begins(file)
    assert [(event["id"], event["end"]["id"]) for event in whole] == [
        (i, i) for i in range(NB_SPANS)]
    assert (last["type"], last["payload"], "end" in last) == ("last", "5a", False)
    assert ["kept", "rank"] in file["information"]


def test_a_forked_child_leaves_the_trace_alone(host):
    host("forked")
    assert ids("t-0.prof") == [1, 3]


def test_fini_races_with_a_worker(host):
    host("racing_fini")
    run("prof2h5", "-o", "t.h5", "t-0.prof", status=None)
    assert len(pandas.read_hdf("t.h5", "events")) >= NB_SPANS


def test_a_native_trace_is_joined():
    assert "native-0.prof is already being recorded" in run("dropin_beside_native").stderr
    assert os.listdir() == ["native-0.prof"]
    spans = begins(only_file("native-0.prof"))
    assert [(span["type"], span["end"]["id"]) for span in spans] == [("region", 1), ("work", 2)]
