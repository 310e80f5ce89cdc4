"""The papi module. Page faults are the counter of choice here, as a task can cause an exact number.

Where PAPI does not know the processor, cannot attach or cannot start twice, the tests of PAPI's own
path that need it preload any_processor.so.
"""

import ctypes
import os
import platform
import resource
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


def can_count(events, env):
    with tempfile.TemporaryDirectory() as folder:
        params = {"pins_papi_event": events, "profile_filename": f"{folder}/probe"}
        return "is left out" not in host("", env=env, pins="papi", **params).stderr


@pytest.fixture(scope="module")
def real_papi():
    """An environment in which PAPI's perf_event component works."""
    for env in ({}, ANY_PROCESSOR):
        if can_count(PAPI_ONLY_CLOCK, env):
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


def leave_descriptors(soft, hard):
    return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def count_on_48_threads(events, soft, hard, env):
    """Returns how many files the program could still open."""
    result = run("pins_descriptors", *mca(pins="papi", pins_papi_event=events), env=env,
                 preexec_fn=leave_descriptors(soft, hard))
    nb_opened, limit = map(int, result.stdout.split())
    assert limit == soft
    return nb_opened


@pytest.mark.parametrize("events, soft, hard, least", [
    (f"{FAULTS},{CLOCK}", 64, 64, 56), (f"{FAULTS},{CLOCK}", 256, 256, 216),
    (f"{FAULTS},perf::CPU-MIGRATIONS", 64, 256, 56)],
    ids=["none to spare", "some to spare", "above the soft limit"])
def test_counters_give_way_on_descriptors_and_are_still_read(real_papi, events, soft, hard, least):
    if "MIGRATIONS" in events and not can_count(events, real_papi):
        pytest.skip("this user may not count in the kernel")
    assert count_on_48_threads(events, soft, hard, real_papi) >= least
    counts = Trace().table("task_counters")
    assert len(counts) == 48 and (counts >= 0).all(axis=None) and counts[FAULTS].min() >= 10


@pytest.mark.parametrize("limit, nb_read", [(64, 0), (256, 32)])
def test_a_counter_that_had_to_give_way_is_missed(real_papi, limit, nb_read):
    assert count_on_48_threads(PAPI_ONLY_CLOCK, limit, limit, real_papi) >= limit - nb_read - 8
    trace = Trace(status=3)
    assert len(trace.named("T")) == 48 and len(trace.table("task_counters")) == nb_read
    assert "file descriptors" in trace.information("missed")


@pytest.mark.parametrize("by_papi", [True, False])
def test_files_that_get_the_numbers_of_closed_counters_are_left_alone(real_papi, by_papi):
    env = real_papi if by_papi else {"LD_PRELOAD": "libpapi.so"}
    script = f"init; {tasks(1)}; reopen 20; begin T 1; end T 1; fini; check 20"
    result = host(script, pins="papi", pins_papi_event=CLOCK, env=env)
    assert f"{CLOCK} is missing for some tasks" in result.stderr


def drop_the_right_to_count_in_the_kernel():
    drop_capability, sys_admin, perfmon = 24, 21, 38
    for capability in (sys_admin, perfmon):
        ctypes.CDLL(None).prctl(drop_capability, ctypes.c_ulong(capability))


@pytest.mark.parametrize("preexec_fn", [None, drop_the_right_to_count_in_the_kernel])
def test_context_switches_are_counted_though_they_happen_in_the_kernel(real_papi, preexec_fn):
    switches = "perf::CONTEXT-SWITCHES"
    faults = count_faults(tasks(3, "nap 20; touch 100"), f"{switches},{FAULTS}", env=real_papi,
                          preexec_fn=preexec_fn)
    assert faults == about(dict.fromkeys(range(3), 100))
    assert Trace().counter(switches) == about(dict.fromkeys(range(3), 20))


def test_another_name_of_a_kernel_event_never_passes_for_zero(real_papi):
    options = {"pins": "papi", "pins_papi_event": "perf::CS,perf::CS:u", "env": real_papi}
    if "perf_event_paranoid" not in host(tasks(1, "nap 20"), **options).stderr:
        assert Trace().counter("perf::CS") == about({0: 20})
    assert Trace().counter("perf::CS:u") == {0: 0}


@pytest.fixture
def two_kinds(real_papi):
    """Runs a task on each of two cores and one on both, where only `listed` kinds are known."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        pytest.skip("it needs two cores")

    def count(listed, events="PAPI_TOT_CYC", env=None):
        for core in cores[:listed]:
            Path(f"pmus/{core}").mkdir(parents=True)
            Path(f"pmus/{core}/cpus").write_text(f"{core}\n")
            Path(f"pmus/{core}/type").write_text(f"{100 + core}\n")
        preload = f"{BUILD}/tests/two_core_kinds.so {(env or {}).get('LD_PRELOAD', '')}"
        first, second = (f"core {core}; spin 4000" for core in cores)
        script = f"""{first}; begin T 0; {first}; end T 0; {second}; begin T 1; {second}; end T 1
            begin T 2; {second}; {first}; end T 2"""
        return host(script, pins="papi", pins_papi_event=events,
                    env={"LD_PRELOAD": preload, "FIRST_CORE": cores[0]})
    return count


def test_logic_two_kinds_of_core_are_added(two_kinds):
    two_kinds(2, f"PAPI_TOT_CYC,{CLOCK},PAPI_TOT_INS")
    trace = Trace()
    for counter in ("PAPI_TOT_CYC", "PAPI_TOT_INS"):
        assert trace.counter(counter) == pytest.approx(trace.counter(CLOCK), rel=0.1)


def test_logic_a_count_that_covers_a_part_of_its_task_is_not_read(two_kinds):
    two_kinds(0)
    trace = Trace(status=3)
    assert [count > 0 for count in trace.counter("PAPI_TOT_CYC").values()] == [True, False, False]
    assert "another kind of core" in trace.information("missed")


def test_logic_papi_does_not_count_on_one_of_two_kinds(two_kinds, real_papi):
    result = two_kinds(2, f"perf::PERF_COUNT_HW_CPU_CYCLES,{PAPI_ONLY_CLOCK}", real_papi)
    assert "only one of this processor's kinds of core" in result.stderr
    assert min(Trace().counter(PAPI_ONLY_CLOCK).values()) > 1e6


def test_event_sets_are_attached_only_beside_the_programs_own(real_papi):
    env = {**ANY_PROCESSOR, "CAN_ATTACH": 1, "TELL_ATTACHED": 1}
    alone = host(tasks(1), pins="papi", pins_papi_event=PAPI_ONLY_CLOCK, env=env)
    assert "attached" not in alone.stdout and Trace().counter(PAPI_ONLY_CLOCK)[0] > 0
    assert "attached" in papi_host("before", PAPI_ONLY_CLOCK, env).stdout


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
    host(script, pins="papi", pins_papi_event=FAULTS)
    trace = Trace(status=3)
    assert trace.counter(FAULTS) == about({1: -1, 2: 50})
    assert "another thread" in trace.information("missed")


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
    trace = Trace(status=3)
    assert f"{PAPI_ONLY_CLOCK} was not read for some tasks" in trace.information("missed")
    assert [n > 0 for n in trace.counter(PAPI_ONLY_CLOCK).values()] == [True, True, False, False]
    assert min(trace.counter(CLOCK).values()) > 1e6


@pytest.mark.parametrize("when", ["after", "early", "shutdown"])
def test_the_host_can_count_whether_or_not_papi_can_attach(restartable, when):
    papi_host(when, f"{PAPI_ONLY_CLOCK},{CLOCK}", restartable)
    assert min(Trace(status=None).counter(CLOCK).values()) > 1e6


def test_the_module_does_not_start_papi_again_after_the_hosts_shutdown(real_papi):
    [message] = messages(papi_host("over", f"{PAPI_ONLY_CLOCK},{CLOCK}", real_papi))
    assert f"{PAPI_ONLY_CLOCK} is left out: the program has shut PAPI down" in message
    assert min(Trace().counter(CLOCK).values()) > 1e6
