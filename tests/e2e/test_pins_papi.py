"""The papi module. Page faults are the counter of choice here, as a task can cause an exact number.

Where PAPI does not know the processor, cannot attach or cannot start twice, the tests of PAPI's own
path that need it preload any_processor.so.
"""

import ctypes
import os
import platform
import struct
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, program, run
from pins_tools import Trace, files, host, mca, messages, needs_papi, needs_prof2h5

pytestmark = [needs_papi, needs_prof2h5]

FAULTS, CLOCK = "perf::PAGE-FAULTS", "perf::TASK-CLOCK"
PAPI_ONLY_CLOCK = "perf::PERF_COUNT_SW_TASK_CLOCK"  # no other source knows this name
SLACK = 20  # faults of the recorder and of code that runs for the first time
ANY_PROCESSOR = {"LD_PRELOAD": BUILD / "tests/any_processor.so"}


@pytest.fixture(scope="module")
def real_papi():
    """An environment in which PAPI's perf_event component works."""
    for env in ({}, ANY_PROCESSOR):
        with tempfile.TemporaryDirectory() as folder:
            params = {"pins_papi_event": PAPI_ONLY_CLOCK, "profile_filename": f"{folder}/probe"}
            if "is left out" not in host("", env=env, pins="papi", **params).stderr:
                return env
    pytest.skip("PAPI cannot use perf_event on this machine")


@pytest.fixture
def restartable(real_papi):
    """The same, where a program without the module can also start PAPI a second time."""
    alone = run_papi_host("shutdown", env=real_papi, status=None)
    return real_papi if alone.returncode == 0 else ANY_PROCESSOR


@pytest.fixture
def attachable(restartable):
    """The same, where PAPI can also attach an event set to a thread."""
    for env in (restartable, {**ANY_PROCESSOR, "CAN_ATTACH": 1}):
        if "own event sets" not in papi_host("before", PAPI_ONLY_CLOCK, env).stderr:
            return env
    pytest.skip("PAPI cannot attach on this machine")


def tasks(count, body="touch 100"):
    return "; ".join(f"begin T {i}; {body}; end T {i}" for i in range(count))


def count_faults(script, events=FAULTS, **options):
    host(script, pins="papi", pins_papi_event=events, **options)
    return Trace().counter(FAULTS)


def about(expected):
    """From each number up to the slack above it; -1 is exact."""
    return {
        task: pytest.approx(n + SLACK / 2, abs=SLACK / 2) if n >= 0 else n
        for task, n in expected.items()
    }


def test_papi_alone_gives_spans_with_the_default_counters():
    assert host(tasks(3, "spin 2000; touch 9"), pins="papi").stderr == ""
    assert files() == ["pins_host-0.prof"]
    counters = Trace().table("task_counters").set_index("event")
    assert list(counters) in (["PAPI_TOT_CYC", "PAPI_TOT_INS"], [CLOCK, FAULTS])
    assert len(counters) == 3 and (counters > 0).all(axis=None)


def test_papi_is_the_source_where_it_works(real_papi):
    script = f"{tasks(1)}; thread; begin T 1; touch 300; spin 5000; end T 1; join"
    assert count_faults(script, f"{FAULTS},{CLOCK}", env=real_papi) == about({0: 100, 1: 300})
    trace = Trace()
    assert trace.counter(CLOCK)[1] > 4.5e6
    assert trace.information("papi_counters") == f"{FAULTS} (PAPI), {CLOCK} (PAPI)"


@pytest.mark.parametrize("attach", [{}, {"CAN_ATTACH": 1}])
def test_papi_counts_on_many_threads_at_once(real_papi, attach):
    flags = ["--threads", 100, "--tiles", 10, "--tile-size", 64, *mca(pins="papi")]
    env = {**real_papi, **attach, "PARSEC_MCA_pins_papi_event": PAPI_ONLY_CLOCK}
    assert all("too short" in text for text in messages(run("cholesky", *flags, env=env)))
    counts = Trace().table("task_counters")[PAPI_ONLY_CLOCK]
    assert len(counts) == 220 and counts.min() > 0


def forbid_perf_event_open():
    """As a container's seccomp profile does, for this child alone."""
    number = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    steps = [(0x20, 0, 0, 0), (0x15, 0, 1, number), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl
    no_new_privileges, seccomp = 38, 22
    assert prctl(no_new_privileges, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    description = struct.pack("HP", len(steps), ctypes.addressof(code))
    assert prctl(seccomp, ctypes.c_ulong(2), description) == 0


@pytest.mark.skipif(platform.machine() not in ("x86_64", "aarch64"), reason="unknown system call")
def test_the_defaults_work_where_perf_event_open_is_forbidden():
    assert count_faults(tasks(2), "", preexec_fn=forbid_perf_event_open) == about({0: 100, 1: 100})
    assert "thread accounting" in Trace().information("papi_counters")


def test_a_task_inside_another_is_not_counted_twice():
    script = """touch 900; begin T 1; touch 100; begin T 2; touch 400; begin T 3; touch 50; end T 3
        end T 2; touch 100; end T 1"""
    assert count_faults(script) == about({1: 200, 2: 400, 3: 50})


def test_an_unmeasured_task_is_still_taken_out_of_the_one_around_it():
    script = "begin T 1; touch 100; begin T 2; touch 400; end T 2; touch 100; end T 1"
    assert count_faults(script, f"F2:{FAULTS}") == about({1: 200, 2: -1})


def test_counters_follow_a_task_to_another_thread():
    count_faults(
        """begin T 1; touch 100; suspend T 1; touch 900
        thread; resume T 1; touch 300; end T 1; join"""
    )
    assert dict(enumerate(Trace().events[FAULTS])) == about({0: 100, 1: 300})


def test_a_span_that_ends_on_another_thread_has_no_counters():
    script = "begin T 1; touch 100; thread; end T 1; join; begin T 2; touch 50; end T 2"
    assert count_faults(script) == about({1: -1, 2: 50})


def test_spans_that_the_host_records_get_counters():
    script = "own_begin T 1; touch 100; own_begin T 2; touch 50; own_end T 2; own_end T 1"
    assert count_faults(f"init 1; {script}; fini") == about({1: 100, 2: 50})


def test_each_counter_has_its_own_rate():
    faults = count_faults(tasks(7), f"F3:{FAULTS},S*:C*:F1:{CLOCK}")
    assert faults == about({i: -1 if i % 3 else 100 for i in range(7)})
    assert min(Trace().counter(CLOCK).values()) > 0


def test_a_rate_can_be_a_time():
    assert count_faults(tasks(3), f"F100s:{FAULTS}") == about({0: 100, 1: -1, 2: -1})
    assert min(count_faults(tasks(3, "spin 2000"), f"F1ms:{FAULTS}").values()) >= 0


def test_counters_are_kept_to_their_socket_and_core():
    core = max(os.sched_getaffinity(0))
    topology = Path(f"/sys/devices/system/cpu/cpu{core}/topology/physical_package_id")
    socket = max(int(topology.read_text()), 0)
    events = f"C{core + 1}:F9:{FAULTS},C{core}:S{socket}:{FAULTS},S{socket + 1}:{CLOCK}"
    result = host(
        tasks(2),
        pins="papi",
        pins_papi_event=events,
        preexec_fn=lambda: os.sched_setaffinity(0, {core}),
    )
    trace = Trace()
    assert trace.counter(FAULTS) == about({0: 100, 1: 100})
    assert trace.counter(CLOCK) == {0: -1, 1: -1}
    [message] = messages(result)
    assert f"{CLOCK} was never counted" in message


def test_without_a_usable_counter_the_tasks_are_still_recorded():
    result = host(tasks(2), pins="papi", pins_papi_event="F0:PAPI_TOT_CYC,NO_SUCH")
    malformed, missing = messages(result)
    assert "F0:PAPI_TOT_CYC" in malformed and "NO_SUCH is left out" in missing
    assert not result.stdout.startswith("init 0") and len(Trace().events) == 2


def test_classes_too_short_to_measure_get_one_warning():
    script = "begin quick 1; end quick 1; begin slow 1; spin 1000; end slow 1;" * 50
    # The mean is of elapsed time, so one preemption can hide a short class.
    runs = [messages(host(script, pins="papi")) for _ in range(3)]
    [message] = max(runs, key=len)
    assert "too short" in message and "quick (" in message and "slow (" not in message


def test_counters_survive_a_restart_and_a_fork(real_papi):
    script = f"init; {tasks(1)}; fini; init; begin T 1; fork; touch 900; wait; end T 1; {tasks(1)}"
    faults = count_faults(script, env=real_papi)
    assert faults[0] == about({0: 100})[0] and 0 <= faults[1] < 200


def run_papi_host(*args, **options):
    if not os.path.isfile(program("pins_papi_host")):
        pytest.skip("libsde is absent")
    return run("pins_papi_host", *args, **options)


def papi_host(when, events, env):
    return run_papi_host(when, *mca(pins="papi", pins_papi_event=events), env=env)


def test_two_components_are_recorded_and_a_missing_counter_is_named_once(attachable):
    events = f"sde:::host::items,S0:rapl:::NO_SUCH,{PAPI_ONLY_CLOCK},S1:rapl:::NO_SUCH"
    [message] = messages(papi_host("before", events, attachable))
    assert "rapl:::NO_SUCH is left out" in message
    trace = Trace()
    assert trace.counter("sde:::host::items") == {1: 1, 2: 2, 3: 3, 4: 4}
    assert min(trace.counter(PAPI_ONLY_CLOCK).values()) > 1e6


@pytest.mark.parametrize("when", ["before", "after", "early"])
def test_the_host_counts_with_papi_on_the_same_thread(attachable, when):
    assert papi_host(when, PAPI_ONLY_CLOCK, attachable).stderr == ""
    assert min(Trace().counter(PAPI_ONLY_CLOCK).values()) > 1e6


def test_the_host_shuts_papi_down_and_starts_it_again(attachable):
    [message] = messages(papi_host("shutdown", f"{PAPI_ONLY_CLOCK},{CLOCK}", attachable))
    assert f"{PAPI_ONLY_CLOCK} is missing for some tasks" in message
    trace = Trace()
    assert [n > 0 for n in trace.counter(PAPI_ONLY_CLOCK).values()] == [True, True, False, False]
    assert min(trace.counter(CLOCK).values()) > 1e6


@pytest.mark.parametrize("when", ["after", "early", "shutdown"])
def test_the_host_can_count_whether_or_not_papi_can_attach(restartable, when):
    papi_host(when, f"{PAPI_ONLY_CLOCK},{CLOCK}", restartable)
    assert min(Trace().counter(CLOCK).values()) > 1e6


def test_the_module_does_not_start_papi_again_after_the_hosts_shutdown(real_papi):
    [message] = messages(papi_host("over", f"{PAPI_ONLY_CLOCK},{CLOCK}", real_papi))
    assert f"{PAPI_ONLY_CLOCK} is left out: the program has shut PAPI down" in message
    assert min(Trace().counter(CLOCK).values()) > 1e6
