"""parsec-prof refine from end to end. Baselines far from the program's time settle the outcome."""

import csv
from pathlib import Path

import pytest
from harness import run
from instrumented import build, names, needs_compilers, record

pytestmark = needs_compilers

UNREACHABLE = ("--budget", "0.01%", "--baseline", "true", "--repetitions", 1)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build("cases.c", output=tmp_path_factory.mktemp("refine") / "app")


def refine(*args, status=0):
    result = run("parsec-prof", "refine", *args, status=status)
    return " ".join((result.stdout + result.stderr).split())


def slowly(app):
    """So that no hiccup of the baseline brings the budget within reach."""
    return "sh", "-c", f"{app} threads && sleep 0.5"


def rows(folder="refine"):
    with open(f"{folder}/iterations.csv") as file:
        return list(csv.DictReader(file))


def test_it_drops_until_nothing_is_left_and_the_results_work(app):
    said = refine(*UNREACHABLE, "--", *slowly(app))
    assert "budget of 0.01% does not hold" in said and "Dropping more would not help" in said
    assert "noise is unknown" in said and "exclude-function-list='recurse,leaf'" in said
    table = [[row[key] for key in ("iteration", "calls", "kept", "dropped", "holds", "noise")]
             for row in rows()]
    assert table == [["1", "96033", "4", "0", "0", ""], ["2", "33", "2", "2", "0", ""]]
    for row in rows():
        ratio = int(row["traced_ns"]) / int(row["baseline_ns"])
        assert float(row["overhead"]) == pytest.approx(ratio - 1, rel=1e-4)
    assert names("refine/iteration-2/traces") == {"main", "worker"}
    record(app, "threads", profile_filter_file="refine/regions.filter")
    assert names() == {"main", "worker"}
    record(build("cases.c", "@refine/gcc.flags"), "threads")
    assert names() == {"main", "worker"}


def test_a_budget_that_holds_drops_nothing(app):
    said = refine("--budget", "100000000%", "--repetitions", 2, app, "nest")
    assert "holds: the overhead is" in said and "noise (" not in said
    assert [(row["holds"], row["dropped"]) for row in rows()] == [("1", "0")]
    build("cases.c", "@refine/gcc.flags")


def test_iterations_and_repetitions_are_counted_and_noise_is_told(app):
    uneven = "echo >> count; test $(wc -l < count) != 2 || sleep 0.5"
    said = refine("--budget", "0.01%", "--baseline", uneven, "--iterations", 1, "--repetitions", 3,
                  app, "threads")
    assert Path("count").read_text() == "\n" * 3 and len(rows()) == 1
    assert "is larger than the budget" in said
    assert "EXCLUDE" not in Path("refine/regions.filter").read_text()
    assert len(list(Path("refine/iteration-1/traces").iterdir())) == 1


def test_earlier_experiments_are_moved_aside_and_can_be_built_on(app):
    refine(*UNREACHABLE, "-o", "study/", *slowly(app))
    first = Path("study/iterations.csv").read_text()
    said = refine(*UNREACHABLE, "-o", "study", "--mca", "profile_filter_file",
                  "study/regions.filter", "--mca", "profile_exclude", "main", app, "threads")
    assert "moved to study.old-1" in said and rows("study")[0]["calls"] == "32"
    refine(*UNREACHABLE, "-o", "study", app)
    assert Path("study.old-1/iterations.csv").read_text() == first
    assert rows("study.old-2")[0]["calls"] == "32"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_a_first_filter_in_utf16_is_refused(app, encoding):
    Path("first").write_text("SCOREP_REGION_NAMES_BEGIN EXCLUDE main", encoding=encoding)
    assert "save it as UTF-8" in refine("--mca", "profile_filter_file", "first", app, status=1)


@pytest.mark.parametrize("text", ["SCOREP_REGION_NAMES_BEGIN EXCLUDE main", "EXCLUDE main"])
def test_a_filter_that_the_program_ignores_is_a_failure(app, text):
    Path("first").write_text(text)
    said = refine(*UNREACHABLE, "--mca", "profile_filter_file", "first", app, "threads", status=1)
    assert 'found "' in said and "ran without its filter" in said


def test_the_recorders_warnings_are_passed_on_once(app):
    said = refine(*UNREACHABLE, "--mca", "profile_exclude", "mian", app, "threads")
    assert said.count('profile_exclude: "mian" matched no') == 1


def test_another_folder_is_left_alone(app):
    Path("refine").mkdir()
    Path("refine/notes").write_text("mine")
    assert "is no earlier experiment" in refine(app, status=1)
    assert list(Path().glob("**/*")) == [Path("refine"), Path("refine/notes")]


@pytest.mark.parametrize("args, message", [
    (("APP", "quit"), "the baseline exited with 7"),
    (("--baseline", "true", "APP", "quit"), "the traced program exited with 7"),
    (("--baseline", "echo why; kill -9 $$", "APP"), "| why parsec-prof: the baseline was killed"),
    (("./absent",), "cannot run ./absent"),
    (("true",), "left no trace: build it with -finstrument-functions"),
    (("--mca", "profile_filter_file", "absent", "APP"), "cannot read the filter absent"),
    (("--backends", "cuda", "APP"), 'there is no backend "cuda"'),
])
def test_a_failure_puts_the_earlier_experiment_back(app, args, message):
    Path("refine").mkdir()
    Path("refine/iterations.csv").write_text("earlier")
    assert message in refine(*[app if word == "APP" else word for word in args], status=1)
    assert list(Path().glob("**/*")) == [Path("refine"), Path("refine/iterations.csv")]
    assert Path("refine/iterations.csv").read_text() == "earlier"


def test_a_later_failure_keeps_the_iterations_before_it(app):
    Path("refine").mkdir()
    Path("refine/iterations.csv").write_text("earlier")
    once = "test ! -e ran && touch ran"
    said = refine("--budget", "0.01%", "--baseline", once, "--repetitions", 1, "--", *slowly(app),
                  status=3)
    assert "iteration 2 failed; refine has the results of iteration 1" in said
    assert "now refine.old-1" in said and [row["calls"] for row in rows()] == ["96033"]
    assert "EXCLUDE" not in Path("refine/regions.filter").read_text()
    assert Path("refine/gcc.flags").read_text() == ""
    assert "leaf" in names("refine/iteration-1/traces")
    assert Path("refine.old-1/iterations.csv").read_text() == "earlier"


@pytest.mark.parametrize("args", [
    (), ("--budget", "fast", "true"), ("--budget", "0%", "true"), ("--iterations", 0, "true"),
    ("--repetitions", -1, "true"), ("--mca", "profile_filename", "x", "true"), ("--mca", "pins"),
    ("--mca", "profile_overflow", "maybe", "true")])
def test_bad_usage(args):
    assert "--help" in refine(*args, status=2)
    assert not list(Path().iterdir())
