"""The traits of OpenMP's types, as they are recorded and as the reader gives them to old traces."""

import sys

from harness import BUILD, ROOT, run
from ompt_tools import compiler, compilers, needs_ompt

__all__ = ["compiler", "compilers"]

CALL, PROFILER = 16, 32
THREAD, MEMBER, LOOP, SECTION, LOCK, BARRIER, JOIN = range(0x100, 0x800, 0x100)
TASK, REGION = 1, 2
FIXED = {"omp serial": THREAD, "omp barrier": BARRIER, "omp join": JOIN, "omp lock": LOCK,
         "omp critical": LOCK, "omp ordered": LOCK, "parsec_prof naming": PROFILER}


def traits_of(trace):
    lines = (line.split(" ", 1) for line in run("print_traits", trace).stdout.splitlines())
    return {name: int(traits) for traits, name in lines}


def by_construct(traits):
    return {name.split(" (")[0]: value for name, value in traits.items() if value}


@needs_ompt
def test_recorded_types(compiler):
    run(compiler.build("waits.c"), "meetings", 2, env=compiler.environment())
    assert by_construct(traits_of("trace-0.prof")) == {
        **FIXED, "omp taskwait": CALL, "omp taskgroup": CALL, "omp depend": CALL,
        "omp throttle": CALL | 128,
        "parallel meetings": MEMBER, "loop meetings": LOOP, "sections meetings": SECTION,
        "single meetings": SECTION,
        **({"masked meetings": SECTION} if compiler.name == "clang" else {})}


def test_the_types_of_the_first_release():
    traits = traits_of(ROOT / "tests/golden/release-1.0.0/openmp/omp_cholesky-0.prof")
    assert by_construct(traits) == {
        **FIXED, **{f"parallel {name}": MEMBER for name in ("fill", "factorise", "residual")}}


def test_only_the_exact_form_of_an_old_type_gets_traits():
    counted = b"iterations{uint64_t}"
    types = [("parallel f (app+0x1a40)", TASK, None, MEMBER),
             ("teams app+0x1a40", TASK, None, MEMBER),
             ("omp parallel", TASK, None, MEMBER),
             ("loop f (a.c:3)", REGION, counted, LOOP),
             ("loop g (a.c:3)", REGION, None, 0),
             ("loop over cells", REGION, counted, 0),
             ("parallel (a.c:3)", TASK, None, 0),
             ("parallel sort (stage 2)", TASK, None, 0),
             ("parallel g (a.c:3)", REGION, None, 0),
             ("omp barrier", REGION, None, 0)]
    script = f"""import ctypes
library = ctypes.CDLL('{BUILD}/lib/libparsec_prof.so')
library.parsec_prof_init()
for name, role, fields, _ in {types}:
    library.parsec_prof_type(name.encode(), role, fields)
library.parsec_prof_fini()"""
    run(sys.executable, "-c", script, env={"PARSEC_MCA_profile_filename": "own"})
    assert traits_of("own-0.prof") == {name: traits for name, _, _, traits in types}
