"""The functions backend, on programs that GCC and Clang have instrumented."""

import platform
import shutil
from collections import Counter
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run
from instrumented import BACKEND, build, calls, items, names, needs_compilers, paths, record
from ompt_tools import BACKEND as OMPT
from ompt_tools import CHOLESKY, needs_ompt
from reading import dump

pytestmark = needs_compilers


@pytest.fixture(scope="module", params=["gcc -O2", "gcc -O0 -no-pie", "clang -O2"])
def builder(request, tmp_path_factory):
    compiler, *flags = request.param.split()
    folder = tmp_path_factory.mktemp(compiler)
    return lambda source, *more: build(source, *flags, *more, compiler=compiler,
                                       output=folder / Path(source).stem)


@pytest.fixture(scope="module")
def cases(builder):
    return builder("cases.c", "-g")


def test_static_inlined_and_recursive_functions_nest(cases):
    assert record(cases, "nest") == ""
    assert paths() == {
        "main": 1, "main/inlined": 3, "main/inlined/leaf": 3, "main/many_arguments": 3,
        "main/many_arguments/inlined": 3, "main/many_arguments/inlined/leaf": 3,
        "main/recurse": 1, "main/recurse/recurse": 1, "main/recurse/recurse/recurse": 1,
        "main/recurse/recurse/recurse/leaf": 1}


def test_deep_recursion(cases):
    assert record(cases, "deep") == ""
    assert [len(stack) for stack in calls()] == list(range(1, 5003))


def test_longjmp_ends_the_functions_that_it_leaves(cases):
    assert record(cases, "jumps") == ""
    assert paths() == {
        "main": 1, "main/catcher": 1, "main/catcher/jump": 5, "main/catcher/jump/jump": 4,
        "main/catcher/leaf": 1, "main/catcher/large_frame": 1, "main/self_catcher": 1,
        "main/self_catcher/self_catcher": 1, "main/leaf": 1}


def test_exceptions_and_cxx_names(builder):
    assert record(builder("names.cpp")) == ""
    found = paths()
    assert {path: count for path, count in found.items() if "catcher" in path} == {
        "main/catcher()": 1, "main/catcher()/middle()": 3, "main/catcher()/norm()": 3,
        "main/catcher()/middle()/thrower()": 3}
    assert {"main/grid::Row<unsigned long>::operator[](int) const",
            "main/int grid::twice<int>(int)",
            "main/(anonymous namespace)::hidden(char const*)"} <= set(found)


def test_threads_that_return_or_exit(cases):
    assert record(cases, "threads") == ""
    assert paths() == {"main": 1, "worker": 32, "worker/recurse": 32000,
                       "worker/recurse/recurse": 32000, "worker/recurse/recurse/leaf": 32000}


def test_exit_ends_the_open_functions(cases):
    assert record(cases, "quit", status=7) == ""
    assert paths() == {"main": 1, "main/quit": 1}


def test_signal_handlers_are_left_out(cases):
    assert record(cases, "signals") == ""
    assert paths(status=3) == {"main": 1, "main/leaf": 50000, "main/large_frame": 1}
    [missed] = dump("trace-0.prof", status=3)["missed"]
    assert "Signal handlers" in missed["reason"]


def test_a_signal_handler_that_the_filter_leaves_out_is_not_missed(cases):
    assert record(cases, "signals", profile_exclude="handler") == ""
    assert paths() == {"main": 1, "main/leaf": 50000, "main/large_frame": 1}


def test_fibers_leave_the_trace_sound(cases):
    assert record(cases, "fibers") == ""
    assert paths() == {"main": 1, "main/resume": 2, "main/resume/fiber": 2, "main/large_frame": 1,
                       "main/resume/fiber/leaf": 2}


FIBERS = {"resume": 4, "resume/light": 2, "resume/heavy": 2, "resume/light/work": 2,
          "resume/heavy/work": 2}
YIELDS = {"resume/light/yield": 2, "resume/heavy/yield": 2}


@pytest.mark.parametrize("flags", [[], ["-DOWN_SWITCH"], ["-DLOCAL_STACKS"]])
@pytest.mark.parametrize("case, expected", [
    ("turns", FIBERS | YIELDS), ("threads", FIBERS | YIELDS),
    ("directly", FIBERS | YIELDS | {"resume": 1}),
    ("abandoned", {path: count * 3 // 2 for path, count in (FIBERS | YIELDS).items()})])
def test_a_fibers_functions_are_suspended_and_resumed_with_it(builder, flags, case, expected):
    if "-DOWN_SWITCH" in flags and platform.machine() != "x86_64":
        pytest.skip("the switch is written for x86-64")
    assert record(builder("fibers.c", *flags), case) == ""
    assert paths() == expected
    if case != "abandoned":
        ids = {(item["type"], item["id"]) for item in items() if item["item"] == "span"}
        assert Counter(name for name, _ in ids if name != "resume") == {
            "light": 1, "heavy": 1, "yield": 2, "work": 4}


def test_a_fiber_resumes_at_the_switch_and_not_at_its_next_call(builder):
    """The program prints how long each stretch of work took, and none of them is recorded."""
    env = {"LD_PRELOAD": BACKEND, "PARSEC_MCA_profile_filename": "trace",
           "PARSEC_MCA_profile_exclude": "work,yield"}
    result = run(builder("fibers.c"), "turns", env=env)
    lengths = [span["end"] - span["begin"] for span in dump("trace-0.prof")["span"]
               if span["type"] in ("light", "heavy")]
    worked = list(map(int, result.stdout.split()))
    assert len(lengths) == 4 and all(a > 0.99 * b for a, b in zip(lengths, worked))


def test_a_context_can_be_resumed_twice(builder):
    assert record(builder("fibers.c"), "twice") == ""
    assert paths() == {"start": 1, "start/once": 2, "start/work": 2}


def test_a_forked_child_leaves_the_trace_alone(cases):
    record(cases, "forks")
    assert paths(status=3) == {"main": 1, "main/leaf": 1}


def test_a_library_that_takes_the_place_of_another_has_its_own_names(cases):
    libraries = [build("plugin.c", "-shared", "-fPIC", f"-DINNER={name}", output=f"{name}.so")
                 for name in ("first", "other")]
    record(cases, "plugins", *libraries, profile_exclude="first")
    assert paths() == {"main": 1, "main/plugin": 2, "main/plugin/other": 1}


def test_a_c_program_gets_cxx_names_from_its_plugin(cases):
    library = build("plugin.c", "-shared", "-fPIC", "-DINNER=_Z5innerv", output="cxx.so")
    record(cases, "plugins", library)
    assert "inner()" in names()


@pytest.mark.parametrize("params, expected", [
    ({"profile_exclude": "inlined,recurse"},
     {"main": 1, "main/leaf": 4, "main/many_arguments": 3, "main/many_arguments/leaf": 3}),
    ({"profile_include": "tree(many_*)"},
     {"many_arguments": 3, "many_arguments/inlined": 3, "many_arguments/inlined/leaf": 3}),
])
def test_filters(cases, params, expected):
    assert record(cases, "nest", **params) == ""
    assert paths() == expected


def test_a_filter_by_source_file(cases):
    if "libdw" not in run("ldd", BACKEND).stdout:
        pytest.skip("built without libdw")
    library = build("plugin.c", "-g", "-shared", "-fPIC", output="plugin.so")
    Path("filter").write_text("SCOREP_FILE_NAMES_BEGIN EXCLUDE */cases.c SCOREP_FILE_NAMES_END")
    assert record(cases, "plugins", library, profile_filter_file="filter") == ""
    assert paths() == {"plugin": 1, "plugin/inner": 1}


@pytest.mark.parametrize("source, pattern", [
    ("vendor/plugin.c", "*/vendor/*"), ("./build/../vendor/plugin.c", "{}/vendor/plugin.c"),
    ("vendor/plugin.c", "vendor/*")])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_source_file_has_its_absolute_path(source, pattern, compiler):
    if "libdw" not in run("ldd", BACKEND).stdout:
        pytest.skip("built without libdw")
    for folder in ("vendor", "build"):
        Path(folder).mkdir()
    shutil.copy(ROOT / "tests/mca/backends/functions/plugin.c", "vendor")
    run(compiler, "-g", "-finstrument-functions", "-shared", "-fPIC", source, "-o", "plugin.so")
    Path("filter").write_text(f"SCOREP_FILE_NAMES_BEGIN EXCLUDE * INCLUDE "
                              f"{pattern.format(Path.cwd())} SCOREP_FILE_NAMES_END")
    program = build("cases.c", "-g")
    assert record(program, "plugins", "./plugin.so", profile_filter_file="filter") == ""
    assert names() == {"plugin", "inner"}


@pytest.mark.skipif(not shutil.which("gfortran"), reason="there is no gfortran")
@pytest.mark.parametrize("flags, patterns, expected", [
    ([], "main", {"MAIN__", "solve", "step", "refine", "grid::init", "mesh::init"}),
    (["-g", "-O2"], "main", {"app", "solve", "step", "refine", "grid::init", "mesh::init"}),
    ([], "main step refine init", {"MAIN__", "solve"}),
    (["-g"], "main MAIN__ solve_ __grid_MOD_refine mesh::*", {"step", "grid::init"})])
def test_fortran_routines_go_by_their_source_names(flags, patterns, expected):
    if "app" in expected and "libdw" not in run("ldd", BACKEND).stdout:
        pytest.skip("built without libdw")
    Path("filter").write_text(f"SCOREP_REGION_NAMES_BEGIN EXCLUDE {patterns} "
                              "SCOREP_REGION_NAMES_END")
    program = build("routines.f90", *flags, compiler="gfortran")
    assert record(program, profile_filter_file="filter") == ""
    assert names() == expected


def test_a_c_function_keeps_its_underscore(cases):
    library = build("plugin.c", "-shared", "-fPIC", "-DINNER=inner_", output="plugin.so")
    record(cases, "plugins", library, profile_exclude="inner")
    assert "inner_" in names()


def test_a_filter_by_symbol():
    Path("filter").write_text("SCOREP_REGION_NAMES_BEGIN EXCLUDE * INCLUDE MANGLED _Z5scalei\n"
                              "SCOREP_REGION_NAMES_END")
    record(build("names.cpp"), profile_filter_file="filter")
    assert names() == {"scale(int)"}


def test_the_budget_keeps_exact_counts():
    record(build("cases.c"), "busy", profile_budget="0.01%")
    counts = Counter()
    for item in items():
        counts[item["item"], item.get("type")] += item.get("count", 1)
    assert counts["gap", "leaf"] > 0 and counts["gap", "leaf"] + counts["span", "leaf"] == 3000000


def test_throttled_calls_do_not_end_a_recorded_call_of_their_function(builder):
    record(builder("cases.c"), "rally", profile_budget="0.01%", profile_buffer_size="64K")
    found = paths()
    counted = sum(item["count"] for item in items() if item["item"] == "gap")
    assert found["main/ping/large_frame"] == found["main/ping/pong"] == 1
    assert counted > 2000000 and counted + found["main/ping/pong/ping"] == 4000000


def test_regions_and_a_linked_library(builder):
    if "san" in run("ldd", BACKEND).stdout.replace(str(BUILD), ""):
        pytest.skip("the recorder needs a sanitizer's runtime")
    library = build("plugin.c", "-shared", "-fPIC", output="plugin.so")
    program = builder("annotated.c", library, f"-I{ROOT}/parsec_prof/include", f"-L{BUILD}/lib",
                      f"-Wl,-rpath,{BUILD}/lib", "-lparsec_prof", "-fno-pie", "-no-pie")
    assert record(program) == ""
    assert max(paths(), key=len) == "main/scope/named/plugin/inner"


@pytest.mark.skipif(not shutil.which("gfortran"), reason="there is no gfortran")
def test_the_fortran_module_is_instrumented_with_the_program():
    if "san" in run("ldd", BACKEND).stdout.replace(str(BUILD), ""):
        pytest.skip("the recorder needs a sanitizer's runtime")
    run("gfortran", "-finstrument-functions", ROOT / "contrib/fortran/parsec_prof.f90",
        ROOT / "tests/parsec_prof/regions/regions.f90", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib",
        "-lparsec_prof")
    assert record(Path("a.out").resolve()) == ""
    assert "main/MAIN__/all/step 2/by handle" in paths()
    assert not any("parsec_prof" in name for name in names())


@needs_ompt
def test_functions_inside_openmp_tasks():
    run("clang", "-O2", "-fopenmp", "-finstrument-functions", CHOLESKY, "-o", "app", "-lm")
    env = {"LD_PRELOAD": f"{BACKEND}:{OMPT}", "PARSEC_MCA_profile_filename": "trace",
           "OMP_NUM_THREADS": 3}
    assert run("./app", 4, 16, env=env).stderr == ""
    assert {"main", "omp serial", "tile"} <= names()


def test_a_stripped_program_gets_offsets_and_one_warning():
    assert record(build("cases.c", "-s"), "nest").count("lacks symbols") == 1
    assert len(names()) == 5 and all(name.startswith("app+0x") for name in names())


def test_nothing_happens_unasked(cases):
    assert run(cases, "jumps", env={"LD_PRELOAD": BACKEND}).stderr == ""
    assert record("/bin/true") == ""
    assert not list(Path().glob("*.prof*"))


def test_run_chooses_the_backend():
    program = build("cases.c")
    result = run("parsec-prof", "run", "--", "sh", "-c", f"{program} nest; true")
    assert "many_arguments" in names("app-0.prof") and "no events" not in result.stderr
    result = run("parsec-prof", "run", "--backends", "ompt", "--", program, "nest")
    assert "--backends leaves out" in result.stderr
