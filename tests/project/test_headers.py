"""Each public header of the libraries compiles alone and without a warning, in old and new dialects
of C and C++, as do its macros."""

import shutil
from pathlib import Path

import pytest
from harness import ROOT, run

FOLDERS = [ROOT / part / "include" for part in (
    "parsec_prof", "mca/backends/mpi", "mca/backends/parsec", "tools/dbpreader")]
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wsign-conversion", "-Wshadow",
          "-Wundef", "-Wcast-qual", "-Werror", *(f"-I{folder}" for folder in FOLDERS)]
DIALECTS = [("gcc", "c99"), ("gcc", "c11"), ("g++", "c++11"), ("g++", "c++20"),
            ("clang", "c99"), ("clang", "c11"), ("clang++", "c++11"), ("clang++", "c++20")]
MACROS = """#include <parsec_prof/module.h>
#include <parsec_prof/mpi_sync.h>
int work(parsec_prof_phase_t phase, int flags);
int work(parsec_prof_phase_t phase, int flags)
{
    PARSEC_PROF_FUNCTION();
    PARSEC_PROF_REGION("outer");
    PARSEC_PROF_REGION_BEGIN("inner");
    PARSEC_PROF_REGION_END("inner");
    uint64_t hooks = PARSEC_PROF_HOOK_BIT(PARSEC_PROF_HOOK_EXEC_END) |
                     PARSEC_PROF_HOOK_BIT(PARSEC_PROF_HOOK_PHASE_END(phase));
    parsec_prof_emit(NULL, 1, PARSEC_PROF_NO_TASKPOOL, hooks, NULL,
                     PARSEC_PROF_MARK | PARSEC_PROF_SAME_TIME | PARSEC_PROF_FLAGS(flags));
    return parsec_prof_mpi_sync(0);
}
"""


def compile_all(compiler, standard, *options):
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")
    language = "c++" if "++" in standard else "c"
    run(compiler, "-x", language, f"-std={standard}", *STRICT, *options)


@pytest.mark.parametrize("compiler, standard", DIALECTS)
def test_each_header_alone(compiler, standard):
    sources = []
    for folder in FOLDERS:
        for header in folder.rglob("*.h"):
            if header.name != "idle.h":
                sources.append(Path(f"{len(sources)}-{header.stem}.c"))
                sources[-1].write_text(f"#include <{header.relative_to(folder)}>\n")
    assert len(sources) >= 12
    compile_all(compiler, standard, "-fsyntax-only", *sources)


@pytest.mark.parametrize("compiler, standard", DIALECTS)
def test_the_macros_with_and_without_the_switch(compiler, standard):
    Path("a.c").write_text(MACROS)
    for switch, has_calls in (("-U", True), ("-D", False)):
        compile_all(compiler, standard, f"{switch}PARSEC_PROF_DISABLE", "-O2", "-c", "a.c")
        assert ("parsec_prof" in run("nm", "-u", "a.o").stdout) == has_calls
