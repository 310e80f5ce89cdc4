"""What the diagnosis needs of OpenMP: who meets whom, who holds a lock, and where each wait is."""

import json
import re
import shutil
import signal
from collections import Counter, defaultdict
from types import SimpleNamespace

import pytest
from harness import run
from ompt_tools import BACKEND, LIBOMP, SOURCES, compilers, needs_ompt

__all__ = ["compilers"]
pytestmark = needs_ompt

LINES = (SOURCES / "waits.c").read_text().splitlines()


def line_of(label):
    (line,) = [n for n, text in enumerate(LINES, 1) if text.endswith(f"/* {label} */")]
    return line


def place(function, label):
    return f"{function} (waits.c:{line_of(label)})"


def is_within(site, function, label, nb_lines):
    """GCC gives many constructs no line, and they then have that of a statement in them."""
    found = re.search(rf"\b{function} \(waits.c:(\d+)\)$", site)
    return bool(found) and 0 <= int(found[1]) - line_of(label) <= nb_lines


def dump(status=0):
    text = run("dbpreader", "dump", "--json", "trace-0.prof", status=status).stdout
    return [json.loads(line) for line in text.splitlines()]


def first_spans():
    """The first span of each task, region and wait, with the fields of its begin."""
    return [SimpleNamespace(**item, **item.get("at_begin", {}))
            for item in dump() if item["item"] == "span" and not item.get("resumed")]


def named(spans, prefix):
    return [span for span in spans if span.type.startswith(prefix)]


class Program:
    def __init__(self, compilers, build):
        self.compiler = compilers[build.split()[0]]
        self.path = self.compiler.build("waits.c", ("-g", build.split()[1]))
        self.is_gcc, self.on_libomp = self.compiler.name == "gcc", "libomp" in build

    def run(self, *args, threads=3, status=0):
        settings = self.compiler.environment(threads)
        if self.on_libomp:
            settings["LD_PRELOAD"] = f"{BACKEND}:{LIBOMP}"
        return run(self.path, *args, env=settings, status=status)

    def spans(self, *args, **settings):
        self.run(*args, **settings)
        return first_spans()


@pytest.fixture(params=["gcc -O0", "gcc -O2", "clang -O0", "clang -O2", "gcc -O2 libomp"])
def program(request, compilers):
    return Program(compilers, request.param)


def teams_of(spans):
    """Checks that all members of a team have the same meetings, of which the last is their one
    join. Returns each team's size and number of barriers."""
    members = {span.id: span for span in named(spans, "parallel ") + named(spans, "teams ")}
    meetings, teams = defaultdict(list), defaultdict(list)
    for span in named(spans, "omp barrier") + named(spans, "omp join"):
        meetings[span.id].append(span)
    assert set(meetings) == set(members)
    for member, own in meetings.items():
        own.sort(key=lambda span: span.begin)
        assert [span.type for span in own] == ["omp barrier"] * (len(own) - 1) + ["omp join"]
        assert [span.round for span in own] == list(range(len(own)))
        assert {(span.team, span.stream) for span in own} == {(own[0].team, members[member].stream)}
        assert members[member].type.split(" ", 1)[1] == own[-1].site
        teams[own[0].team].append(own)
    for team in teams.values():
        assert len({len(own) for own in team}) == 1
        for meeting in list(zip(*team))[:-1]:
            if not any(hasattr(span, "suspended") for span in meeting):
                assert max(span.begin for span in meeting) <= min(span.end for span in meeting)
    return Counter((len(team), len(team[0]) - 1) for team in teams.values())


@pytest.mark.parametrize("threads", [1, 3])
def test_all_members_meet_at_every_kind_of_barrier(program, threads):
    spans = program.spans("meetings", 20, threads=threads)
    ((size, nb_barriers),) = teams_of(spans)
    assert size == threads and nb_barriers >= (5 + 20 if threads > 1 else 1)
    barriers = [span for span in named(spans, "omp barrier") if span.round < 5]
    assert {span.site for span in barriers if span.round == 0} == {place("meetings", "explicit")}
    ends = {1: ("dynamic", 2), 2: ("static", 2), 3: ("single", 1), 4: ("sections", 6)}
    for span in barriers if threads > 1 else []:
        assert not span.round or is_within(span.site, "meetings", *ends[span.round])


def test_the_one_thread_that_runs_a_section_has_a_span(program):
    spans = program.spans("meetings", 20)
    single, *copies = sorted(named(spans, "single "), key=lambda span: span.begin)
    assert is_within(single.type, "meetings", "single", 1)
    after = [span for span in named(spans, "omp barrier") if span.id == single.id]
    assert after[2].end <= single.begin and single.end <= after[3].begin
    if not program.on_libomp:  # which does not report GCC's copyprivate
        assert [span.type for span in copies] == ["single " + place("meetings", "copy")] * 20
    masked = [(span.type, span.stream) for span in named(spans, "masked ")]
    assert masked == ([] if program.is_gcc else [("masked " + place("meetings", "master"), 0)])


def test_a_round_ends_after_its_last_arrival(program):
    assert teams_of(program.spans("rounds", 12, threads=4)) == {(4, 12): 1}


def test_barriers_that_can_be_cancelled(program):
    spans = program.spans("cancellable", 10)
    assert [size for size, _ in teams_of(spans)] == [3]
    sites = Counter(span.site for span in named(spans, "omp barrier"))
    assert sites[place("cancellable", "cancellable")] == 3


def test_nested_teams_of_several_host_threads(program):
    teams = teams_of(program.spans("hosts", 3))
    assert (teams[2, 1], teams[3, 1]) == (3, 3 * 2)
    assert sum(count for (size, _), count in teams.items() if size == 1) == 3 * 7


def test_every_member_of_a_league_has_a_join(compilers):
    for compiler in compilers.values():
        run(compiler.build("regions.c"), "leagues", 2, env=compiler.environment())
        assert sum(teams_of(first_spans()).values()) >= 2 * 4


def test_tail_calls_inlining_and_unrolling_leave_one_name_for_a_construct(program):
    spans = program.spans("tails", 4, threads=2)
    assert Counter(span.type for span in named(spans, "parallel ")) == {
        "parallel " + place("first", "first"): 4,
        "parallel " + place("second", "second"): 4,
        "parallel " + place("tails", "unrolled_region"): 8,
        "parallel " + place("tails", "last_region"): 2}
    assert Counter(span.site for span in named(spans, "omp barrier")) == {
        place("ends_in_barrier", "orphaned"): 4, place("inlined", "inlined"): 2,
        place("tails", "unrolled"): 8, place("tails", "last"): 2}
    assert [span.site for span in named(spans, "omp taskwait")] == [
        place("ends_in_taskwait", "taskwait")] * 2
    assert teams_of(spans) == {(2, 0): 8, (2, 8): 1}


@pytest.mark.parametrize("name", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [
    ("-g", "-fno-plt"), ("-g", "-fcf-protection", "-Wl,-z,ibtplt"), ("-g", "-Os", "-no-pie"), ()])
def test_tail_calls_are_followed_in_other_kinds_of_code(compilers, name, flags):
    compiler = compilers[name]
    if "-fcf-protection" in flags and "x86_64" not in run("gcc", "-dumpmachine").stdout:
        pytest.skip("the flag is for x86-64")
    run(compiler.build("waits.c", ("-O2", *flags)), "tails", 2, env=compiler.environment(2))
    sites = Counter(span.site.split(" (")[0] for span in named(first_spans(), "omp barrier"))
    assert sites["ends_in_barrier"] == 4


def test_regions_are_told_apart_when_libomp_loads_the_backend(compilers):
    settings = compilers["clang"].environment(2)
    settings["OMP_TOOL_LIBRARIES"] = settings.pop("LD_PRELOAD")
    run(compilers["clang"].build("waits.c"), "tails", 4, env=settings)
    assert len(named(first_spans(), "parallel " + place("second", "second"))) == 4


def test_a_region_gets_all_its_arguments(program):
    assert program.run("many_arguments", 10).stdout == "365\n"


def test_waits_for_tasks_have_sites(program):
    spans = program.spans("awaited", 4)
    group, loop = named(spans, "omp taskgroup")
    assert is_within(group.site, "awaited", "taskgroup", 6)
    assert loop.site == place("awaited", "taskloop")
    assert named(spans, "omp depend")[0].site.startswith("awaited (waits.c:")


def test_a_wait_for_a_lock_names_its_site_and_the_holder(program):
    spans = program.spans("holders", 100)
    primary, other = sorted(named(spans, "parallel "), key=lambda span: span.id)
    waits = [span for span in spans if span.type in ("omp lock", "omp critical")]
    assert [(span.type, span.site) for span in waits] == [
        *(("omp lock", place("holders", label)) for label in ("lock", "tested", "nestable")),
        *(("omp critical", place("holders", label)) for label in ("critical", "named"))]
    assert {(span.stream, span.holder, span.at_end["holder"]) for span in waits} == {
        (primary.stream, other.stream, other.stream)}
    turns = sorted(named(spans, "omp ordered"), key=lambda span: span.end)
    assert [span.at_end["holder"] for span in turns] == [
        -1, *(-1 if before.stream == span.stream else before.stream
              for before, span in zip(turns, turns[1:]))]
    assert len(turns) == 3 and {span.stream for span in turns} == {primary.stream, other.stream}
    assert all(is_within(span.site, "holders", "ordered", 1) for span in turns)


def test_locks_that_no_other_thread_has_leave_no_span(program):
    assert not named(program.spans("unshared", 20000), "omp lock")


@pytest.mark.parametrize("build", ["gcc -O2", "clang -O2"])
def test_a_killed_run_shows_who_waits_for_whom(compilers, build):
    Program(compilers, build).run("deadlock", 1, status=-signal.SIGALRM)
    waits = [item for item in dump(status=3) if item.get("type") == "omp lock"]
    assert {(item["stream"], item["payload"]["holder"]) for item in waits} == {(0, 1), (1, 0)}
    assert {item["payload"]["site"] for item in waits} == {place("deadlock", "deadlock")}


def test_a_single_is_not_resumed_around_each_task_that_runs_in_it(program):
    assert len(named(program.spans("producer", 50), "producer (")) == 50
    assert sum(item.get("type", "").startswith("single ") for item in dump()) == 1


def test_hidden_helpers_are_marked_and_have_only_their_tasks(compilers):
    clang = compilers["clang"]
    assert run(clang.build("helpers.c"), env=clang.environment()).stdout == "42\n"
    tasks = [span for span in first_spans() if span.stream != 0 and "naming" not in span.type]
    assert [span.type.split(" (")[0] for span in tasks] == ["main"]
    information = run("dbpreader", "info", "--all", "trace-0.prof").stdout
    # Of the eight, the first may have no stream if it runs nothing.
    assert len(re.findall(r"\bhelper\b.*libomp", information)) in (7, 8)


def test_a_wait_inside_the_allocator_is_not_named(compilers):
    """Naming would allocate, and so wait for a lock that its own thread has."""
    gcc = compilers["gcc"]
    run(gcc.build("allocator.c"), env=gcc.environment())
    assert {span.site for span in named(first_spans(), "omp lock")} == {""}


@pytest.mark.skipif(not shutil.which("gfortran"), reason="there is no gfortran")
def test_a_lock_of_fortran_has_its_site_and_holder(compilers):
    run("gfortran", "-fopenmp", "-g", "-O2", SOURCES / "constructs.f90", "-o", "app")
    run("./app", env=compilers["gcc"].environment())
    (wait,) = named(first_spans(), "omp lock")
    line = int(re.fullmatch(r"contend \(constructs.f90:(\d+)\)", wait.site)[1])
    assert "omp_set_" in (SOURCES / "constructs.f90").read_text().splitlines()[line - 1]
    assert wait.holder not in (-1, wait.stream)
