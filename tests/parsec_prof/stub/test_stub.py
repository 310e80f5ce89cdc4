"""libparsec_prof_stub and PARSEC_PROF_DISABLE: the same interface, with nothing behind it."""

import shutil
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run
from launching import SUMMARY, files, launch, needs_preloading, span_counts

STUB = BUILD / "lib/libparsec_prof_stub.so"
FOLDERS = [ROOT / "parsec_prof/include"]
INCLUDES = [f"-I{folder}" for folder in FOLDERS]
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]
CHOLESKY = [*sorted((ROOT / "contrib/examples/cholesky").glob("*.c")), "-D_GNU_SOURCE", f"-I{ROOT}",
            "-pthread", "-lm"]
WITH_STUB = [STUB, f"-Wl,-rpath,{STUB.parent}"]
TRACING = {"PARSEC_MCA_profile_filename": "x"}


def exports(library):
    """The name with its version, whether it is a function, and a variable's size."""
    lines = run("nm", "-D", "-S", "--defined-only", library).stdout.splitlines()
    return {(words[3], words[2] == "T" or int(words[1], 16))
            for words in map(str.split, lines) if len(words) == 4 and words[2] != "A"}


def test_the_stub_has_every_symbol_of_the_library():
    """A new public function needs its line in parsec_prof/include/parsec_prof/idle.h."""
    real = exports(BUILD / "lib/libparsec_prof.so")
    assert len(real) > 50 and exports(STUB) == real


def test_the_stub_depends_on_nothing():
    assert "NEEDED" not in run("readelf", "-d", STUB).stdout
    assert run("nm", "-D", "--undefined-only", STUB).stdout == ""


@needs_preloading
def test_run_swaps_the_real_library_in():
    run("cc", *INCLUDES, *CHOLESKY, *WITH_STUB, "-o", "app")
    run("./app", env=TRACING)
    assert files() == ["app"]
    assert SUMMARY in launch("./app").stderr
    run("cholesky", env=TRACING)
    tasks = [{name: count for name, count in span_counts(path).items() if "::" not in name}
             for path in ("app-0.prof", "x-0.prof")]
    assert tasks[0] == tasks[1] != {}


@needs_preloading
def test_the_children_of_a_host_with_the_stub_are_not_traced():
    run("cc", *INCLUDES, "-D_GNU_SOURCE", ROOT / "tests/tools/parsec-prof/run/subject.c",
        *WITH_STUB, "-o", "app")
    launch("./app", "system", "./app tasks 2", "tasks", 1)
    assert files() == ["app", "app-0.prof"] and span_counts("app-0.prof", status=3) == {"work": 1}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_switch_needs_no_library(level):
    run("cc", *INCLUDES, *STRICT, level, "-DPARSEC_PROF_DISABLE", *CHOLESKY, "-o", "app")
    run("./app", env=TRACING)
    assert files() == ["app"]
    assert level == "-O0" or "parsec_prof" not in run("nm", "app").stdout


@pytest.mark.parametrize("compiler", ["gcc", "g++", "clang", "clang++"])
def test_with_the_switch_any_header_can_come_first_and_leaves_no_code(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")

    def code(text):
        Path("a.c").write_text(text)
        language = "c++" if "++" in compiler else "c"
        return run(compiler, "-x", language, *INCLUDES, *STRICT, "-O2", "-DPARSEC_PROF_DISABLE",
                   "-S", "-o", "-", "a.c").stdout

    body = """PARSEC_PROF_REGION("region");
        parsec_prof_task_t task = parsec_prof_task_make(parsec_prof_task_class("a", 0), 0, 0, 0);
        parsec_prof_task_begin(&task);
        parsec_prof_end(0, parsec_prof_begin(0, 1, 0, 0, 0), 0);
        parsec_prof_warn("%d", parsec_prof_sample(0, 1, 2));"""
    for folder in FOLDERS[:2]:
        for header in folder.rglob("*.h"):
            text = code(f"#include <{header.relative_to(folder)}>\n#include <parsec_prof/pins.h>\n"
                        f"void work(void) {{ {body} }}")
            assert "work" in text and "parsec_prof" not in text, header
