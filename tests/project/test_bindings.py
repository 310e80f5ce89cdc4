"""The nvtx, roctx and sampler modules: against stand-in libraries, and under the real perf."""

import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, environment, program, run
from pins_tools import commands, files, mca, messages
from region_tools import each, inside, names, play

TOOL = BUILD / "tests/stand_in_tool.so"
PRELOADED = {"LD_PRELOAD": TOOL, "ASAN_OPTIONS": "verify_asan_link_order=0"}


def calls(script, env=PRELOADED, **params):
    """What the tool was asked to do, among what the script says."""
    result = play(script, env=env, **{"profile_filename": "<none>", **params})
    assert messages(result) == []
    return [line[len("tool: "):] for line in result.stderr.splitlines()]


WORK = "begin a; task T 1 begin;" + inside("hidden", "b~c") + "task T 1 end; end a"


def ranges(tool):
    return [f"{tool} {call}" for call in
            ("push 0 a", "push 1 T", "push 2 b c", "pop 2", "pop 1", "pop 0")]


@pytest.mark.parametrize("module, library", [("nvtx", "libnvToolsExt.so.1"),
                                             ("roctx", "librocprofiler-sdk-roctx.so.1"),
                                             ("roctx", "libroctx64.so.4")])
def test_ranges_without_a_trace(module, library):
    Path(library).symlink_to(TOOL)
    params = {"pins": module, "profile_exclude": "hidden"}
    assert calls(WORK, env={"LD_LIBRARY_PATH": "."}, **params) == ranges(module)
    assert calls(WORK, env={}, **params, **{f"pins_{module}_library": TOOL}) == ranges(module)
    assert files() == [library]


def test_ranges_beside_a_trace_from_a_library_that_the_process_has():
    assert calls(WORK, pins="roctx,task_profiler", profile_exclude="hidden",
                 profile_filename="run") == ranges("roctx")
    assert names() == ["a", "T", "b c"]


def test_nvtx_injection():
    assert calls(WORK, env={"NVTX_INJECTION64_PATH": TOOL}, pins="nvtx",
                 profile_include="a,T,b c") == ranges("injected")


def test_ranges_follow_a_task_to_another_thread():
    assert calls("init; task T 1 begin; begin a; task T 1 suspend; say moved; 1:task T 1 resume;"
                 "1:end a; 1:task T 1 end", pins="nvtx") == [
        "nvtx push 0 T", "nvtx push 1 a", "nvtx pop 1", "nvtx pop 0", "moved",
        "nvtx push 0 T", "nvtx push 1 a", "nvtx pop 1", "nvtx pop 0"]


def test_ranges_stay_nested_when_tasks_do_not():
    assert calls("init; task T 1 begin; task U 2 begin; task T 1 end; say both; 1:task U 2 end;"
                 "begin a", pins="nvtx") == [
        "nvtx push 0 T", "nvtx push 1 U", "both", "nvtx pop 1", "nvtx pop 0", "nvtx push 0 a",
        "nvtx pop 0"]


@pytest.mark.parametrize("params, env, said", [
    ({"pins": "nvtx", "pins_nvtx_library": "libm.so.6"}, {}, "is no library with nvtxRangePushA"),
    ({"pins": "nvtx"}, {"NVTX_INJECTION64_PATH": "./none.so"}, "cannot use ./none.so"),
    ({"pins": "sampler"}, {}, "there is no profiler to switch"),
    ({"pins": "sampler", "pins_sampler_perf": "idle"}, {}, "write fifo:CONTROL,ACK"),
    ({"pins": "sampler", "pins_sampler_perf": "fifo:idle"}, {}, "no perf is listening"),
    ({"pins": "sampler", "pins_sampler_perf": "fifo:notes"}, {}, "it is no pipe"),
    ({"pins": "sampler", "pins_sampler_perf": "fd:999"}, {}, "Bad file descriptor"),
])
def test_a_missing_tool_costs_only_a_warning(params, env, said):
    os.mkfifo("idle")
    Path("notes").touch()
    (message,) = messages(play(each("a"), env=env, **params))
    assert said in message and names() == ["a"]


@pytest.mark.parametrize("script, expected", [
    ("begin C; say 1; end C; begin A; say 2; begin B; say 3; end B; say 4; end A; say 5",
     "1 start 2 stop 3 start 4 stop 5"),
    ("begin A; begin C; say 1; end C; begin A; end A; end A;" + each("B"), "start 1 stop"),
    ("begin B; begin A; say 1; end A; say 2; end B", "start 1 stop 2"),
    ("begin A; task B 1 begin; say 1; task B 1 end; end A", "start stop 1 start stop"),
    ("begin A; 1:begin A; begin B; say 1; 1:end A; say 2; end B; 1:begin B; say 3; end A; 1:end B",
     "start 1 stop 2 start 3 stop"),
    ("1:begin A; say 1; 1:quit; say 2;" + each("B"), "start 1 stop 2"),
    ("task A 1 begin; 1:task A 1 end; say 1;" + each("B"), "start stop 1"),
    ("task T 1 begin; begin A; task T 1 suspend; say 1; 1:task T 1 resume; 1:end A;" + each("B"),
     "start stop 1 start stop"),
    (each("B") + "begin A; say 1", "start 1 stop"),
])
def test_hpctoolkit_is_on_exactly_while_some_thread_is_in_an_included_region(script, expected):
    assert calls("init;" + script, pins="sampler", profile_include="A",
                 profile_exclude="B") == ["stop"] + expected.split()


def test_starts_and_stops_alternate_however_threads_race():
    said = calls("race region A 3000 1000", pins="sampler")
    assert len(said) > 1 and said == ["stop"] + ["start", "stop"] * (len(said) // 2)


def test_a_perf_that_ends_does_not_take_the_program_with_it():
    control, ack = os.pipe(), os.pipe()
    host = subprocess.Popen(
        [program("regions_host"), *commands(each("A", "A")),
         *mca(pins="sampler", pins_sampler_perf=f"fd:{control[1]},{ack[0]}")],
        pass_fds=(control[1], ack[0]), env=environment(), stderr=subprocess.PIPE, text=True)
    assert os.read(control[0], 100) == b"disable\n"
    os.close(control[0])
    os.write(ack[1], b"ack\n\0")
    assert host.communicate()[1] == (
        "parsec_prof: sampler: perf has ended, and is no longer switched\n")
    assert host.returncode == 0
    for fd in (control[1], *ack):
        os.close(fd)


def test_perf_record_samples_only_the_included_region():
    record = ("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", "2000", "-o", "perf.data")
    if not shutil.which("perf") or run(*record, "true", status=None).returncode != 0:
        pytest.skip("perf cannot record here")
    os.mkfifo("control")
    os.mkfifo("ack")
    script = """begin C; burn_c 200; end C; begin A; burn_a 100; begin B; burn_b 200; end B
                burn_a 100; end A; burn_c 200"""
    result = run(*record, "--delay=-1", "--control", "fifo:control,ack", "--",
                 program("regions_host"), *commands(script),
                 *mca(pins="sampler", pins_sampler_perf="fifo:control,ack", profile_include="A",
                      profile_exclude="B"))
    assert messages(result) == []
    lines = run("perf", "script", "-i", "perf.data", "-F", "ip,sym").stdout.splitlines()
    samples = Counter(line.split()[-1] for line in lines)
    assert samples["burn_a"] > 250, samples
    assert samples["burn_b"] + samples["burn_c"] <= 4, samples
