"""`parsec-prof run` on one process: options, environment, children, crashes and explanations."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run
from launching import SUBJECT, SUMMARY, files, launch, needs_preloading, span_counts

pytestmark = needs_preloading


def variables(*args, env=None):
    lines = launch(*args, "env", "-0", env=env).stdout.split("\0")
    return dict(line.split("=", 1) for line in lines if line)


def script(text):
    Path("job.sh").write_text(f"#!/bin/sh\n{text}\n")
    Path("job.sh").chmod(0o755)
    return "./job.sh"


def test_a_trace_and_a_summary_with_no_setting():
    result = launch("--", SUBJECT, "tasks", 5, env={"TMPDIR": os.getcwd()})
    assert files() == ["run_subject-0.prof"]
    assert span_counts("run_subject-0.prof") == {"work": 5}
    assert result.stdout == "" and "work" in result.stderr and SUMMARY in result.stderr


def test_no_report_is_silent():
    assert launch("--no-report", "-o", "x", SUBJECT, "tasks", 1).stderr == ""
    assert files() == ["x-0.prof"]


def test_input_output_and_arguments_are_the_programs():
    result = launch("sh", "-c", 'cat; echo "$@"; exit 7', "sh", "-o", "--mca", "a", "b",
                    input="text\n", status=7)
    assert result.stdout == "text\n-o --mca a b\n"
    listing = ["ls", "/proc/self/fd"]
    assert launch(*listing).stdout == run(*listing).stdout


def test_the_trace_stays_where_the_command_was_given():
    Path("elsewhere").mkdir()
    launch("-o", "x", SUBJECT, "chdir", "elsewhere", "tasks", 1)
    assert files() == ["elsewhere", "x-0.prof"]


def test_variables_of_the_user_are_kept():
    own = {"LD_PRELOAD": "libm.so.6", "PARSEC_MCA_profile_filename": "mine",
           "PARSEC_MCA_pins": "print_steals"}
    found = variables("-o", "x", "--profile=counters", "--mca", "other", "1", env=own)
    assert found["LD_PRELOAD"].startswith("libm.so.6:")
    assert found["PARSEC_MCA_profile_filename"] == "mine"
    assert found["PARSEC_MCA_pins"] == "print_steals" and found["PARSEC_MCA_other"] == "1"


def test_an_option_wins_over_a_variable_which_wins_over_the_default():
    env = {"PARSEC_MCA_profile_filename": "mine"}
    launch(SUBJECT, "tasks", 1, env=env)
    launch("-o", "x", SUBJECT, "tasks", 1, env=env)
    result = launch("-o", "y", SUBJECT, "tasks", 1, "--mca", "profile_filename", "own", env=env)
    assert files() == ["mine-0.prof", "own-0.prof", "x-0.prof"]
    assert "report own-0.prof" in result.stderr


@pytest.mark.parametrize("name", ["profile_include", "profile_exclude", "profile_io_core"])
def test_a_repeated_list_has_both_values(name):
    assert variables("--mca", name, "0", "--mca", name, "1")[f"PARSEC_MCA_{name}"] == "0,1"


def test_presets_add_to_the_modules():
    assert "PARSEC_MCA_pins" not in variables()
    assert variables("--profile=tasks")["PARSEC_MCA_pins"] == "task_profiler"
    found = variables("--profile", "full", "--mca", "pins", "alperf", "--mca", "pins", "papi")
    assert found["PARSEC_MCA_pins"] == "alperf,papi,task_profiler,papi"
    assert found["PARSEC_MCA_pins_task_profiler_event"] == "all"


@pytest.mark.parametrize("args, message", [
    ([], "name the program"), (["--backends", "cuda", "true"], 'no backend "cuda"'),
    (["--profile=all", "true"], 'no preset "all"'), (["--traced-ranks", "4-", "true"], "0,4-7"),
    (["--mca", "pins"], "needs a value"), (["--mca", "pins=papi", "true"], "NAME VALUE"),
    (["--mca", "profile_overflow", "lose", "true"], "block or drop"), (["--what"], "--help")])
def test_bad_usage(args, message):
    assert message in launch(*args, status=2).stderr


def test_programs_that_cannot_start():
    Path("data").write_text("")
    assert "cannot run ./absent" in launch("./absent", status=127).stderr
    assert "Permission denied" in launch("./data", status=126).stderr
    assert "make the folder" in launch("-o", "no/x", "touch", "ran", status=1).stderr
    assert files() == ["data"]


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL])
def test_a_crash_leaves_a_finished_trace_and_says_what_was_running(number):
    result = launch("-o", "x", SUBJECT, "tasks", 100, "stuck", "raise", int(number), status=-number)
    assert files() == ["x-0.prof"]
    assert span_counts("x-0.prof", status=3) == {"work": 100}
    assert f"killed by signal {int(number)}" in result.stderr
    assert re.search(r"Never ended.*\n.*doomed", result.stderr)


def test_a_death_is_timed_even_long_after_the_last_event():
    said = launch(SUBJECT, "tasks", 3, "stuck", "sleep", 300, "raise", 9, status=-9).stderr
    assert float(re.search(r"killed by signal 9 .* after ([\d.]+) s", said)[1]) >= 0.3


@pytest.mark.parametrize("wrapper", [["env", "A=1"], ["nice"], ["sh", "-c", '"$@"; true', "sh"]])
def test_wrappers(wrapper):
    assert SUMMARY in launch(*wrapper, SUBJECT, "tasks", 3).stderr
    assert files() == ["run_subject-0.prof"]


def test_each_program_of_a_script_keeps_its_trace():
    result = launch("-o", "x", script(f"{SUBJECT} tasks 1\n{SUBJECT} tasks 2"))
    assert span_counts("x-0.prof") == {"work": 1}
    assert span_counts(*Path().glob("x-pid*-0.prof")) == {"work": 2}
    assert result.stderr.count(SUMMARY) == 2


FAMILY = [SUBJECT, "tasks", 1, "system", f"{SUBJECT} tasks 2; true", "fork"]


def test_children_are_not_traced():
    assert "--children traces them" in launch("-o", "x", *FAMILY).stderr
    assert files() == ["x-0.prof"] and span_counts("x-0.prof", status=3) == {"work": 1}


def test_children_on_request():
    assert "children left 2 traces" in launch("-o", "x", "--children", *FAMILY).stderr
    assert span_counts("x-0.prof") == {"work": 1}
    found = [span_counts(path) for path in Path().glob("x-pid*-0.prof")]
    assert sorted(found, key=str) == [{"forked": 1}, {"work": 2}]


def test_an_earlier_trace_is_not_taken_for_this_runs():
    launch("-o", "x", SUBJECT, "tasks", 1)
    result = launch("-o", "x", SUBJECT)
    assert "produced no events" in result.stderr and SUMMARY not in result.stderr


@pytest.mark.parametrize("args, reason", [
    (["true"], "nor a runtime that has"), ([SUBJECT, "tasks", 0], "ran nothing that is traced"),
    (["--mca", "pins", "none", SUBJECT, "tasks", 1], "Add task_profiler"),
    (["-o", "<none>", SUBJECT, "tasks", 1], "profile_filename is <none>")])
def test_why_there_are_no_events(args, reason):
    assert re.search(f"produced no events: .*{reason}", launch(*args).stderr)


@pytest.mark.parametrize("lacking", ["library", "symbol"])
def test_a_failure_to_load_is_not_taken_for_a_missing_runtime(lacking):
    Path("a.c").write_text("int gone(void); int main(void) { return gone(); }")
    Path("gone.c").write_text("int gone(void) { return 0; }")
    run("cc", "-shared", "-fPIC", "-o", "libgone.so", "gone.c")
    run("cc", "a.c", "-L.", "-lgone", f"-Wl,-rpath,{os.getcwd()}")
    os.remove("libgone.so")
    if lacking == "symbol":
        run("cc", "-shared", "-fPIC", "-Dgone=other", "-o", "libgone.so", "gone.c")
    assert "no events: it failed before any runtime" in launch("./a.out", status=127).stderr


def test_a_static_program_runs_and_is_explained():
    Path("a.c").write_text("int main(void) { return 5; }")
    if run("cc", "-static", "a.c", status=None).returncode:
        pytest.skip("there is no static C library")
    assert "linked statically, so" in launch("./a.out", status=5).stderr


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
def test_a_set_group_id_program_runs_and_is_explained():
    shutil.copy(shutil.which("true"), "marked")
    os.chown("marked", -1, 65534)
    os.chmod("marked", 0o2755)
    assert "set-group-id" in launch("./marked").stderr


def test_a_program_built_with_address_sanitizer():
    Path("a.c").write_text("int main(void) { return 5; }")
    if run("gcc", "-fsanitize=address", "a.c", status=None).returncode:
        pytest.skip("there is no AddressSanitizer")
    launch("./a.out", status=5)


def test_the_dropin_is_chosen_for_a_program_that_links_libparsec():
    """The library is a stand-in, which reads its parameters as PaRSEC does."""
    Path("parsec.c").write_text("""#include <parsec/profiling.h>
        #include <stdio.h>
        #include <stdlib.h>
        int parsec_profiling_init(int rank) { exit(9 + rank); }
        __attribute__((constructor)) static void greet(void) { puts("hello"); fflush(stdout); }
        int work(void) {
            int begin, end;
            parsec_profiling_init(0);
            parsec_profiling_dbp_start(getenv("PARSEC_MCA_profile_filename"), "label");
            parsec_profiling_add_dictionary_keyword(getenv("PARSEC_MCA_mca_pins"), "fill:#000000",
                                                    0, NULL, &begin, &end);
            parsec_profiling_stream_t *stream = parsec_profiling_stream_init(0, "main");
            parsec_profiling_start();
            parsec_profiling_trace_flags(stream, begin, 1, 1, NULL, 0);
            parsec_profiling_trace_flags(stream, end, 1, 1, NULL, 0);
            return parsec_profiling_fini();
        }""")
    Path("app.c").write_text("int work(void); int main(void) { return work(); }")
    run("cc", "-shared", "-fPIC", "-I", ROOT / "mca/backends/parsec/include", "parsec.c", "-o",
        "libparsec.so")
    run("cc", "app.c", "-o", "app", "-L.", "-lparsec", "-Wl,-rpath,$ORIGIN,--allow-shlib-undefined")
    assert launch(script("./app")).stdout == "hello\n"
    assert span_counts("app-0.prof") == {"task_profiler": 1}
    assert "--backends leaves out" in launch("--backends", "none", "./app", status=9).stderr
    assert "dropin" not in variables()["LD_PRELOAD"]
    assert "dropin" in variables("--backends", "parsec")["LD_PRELOAD"]


def test_a_parsec_from_before_release_3_keeps_its_own_recorder():
    Path("parsec.c").write_text("""#include <stdio.h>
        #include <stdlib.h>
        void parsec_profiling_thread_init(void) {}
        int parsec_profiling_init(void) { return puts(getenv("PARSEC_MCA_mca_pins")) < 0; }""")
    Path("app.c").write_text("int parsec_profiling_init(void); "
                             "int main(void) { return parsec_profiling_init(); }")
    run("cc", "-shared", "-fPIC", "parsec.c", "-o", "libparsec.so")
    run("cc", "app.c", "-o", "app", "-L.", "-lparsec", "-Wl,-rpath,$ORIGIN")
    result = launch("./app")
    assert result.stdout == "task_profiler\n" and "older than 3.0" in result.stderr


def test_a_moved_installation(tmp_path):
    subprocess.run(["cmake", "--install", BUILD, "--prefix", "first"], check=True)
    prefix = Path("first").rename(tmp_path / "moved here")
    result = run(prefix / "bin/parsec-prof", "run", "sh", "-c",
                 f"grep libparsec_prof /proc/$$/maps; {SUBJECT} tasks 2")
    assert str(prefix) in result.stdout and str(BUILD / "lib") not in result.stdout
    assert span_counts("run_subject-0.prof") == {"work": 2}
