"""What the otf2 export says of real MPI and OpenMP programs, as otf2-print reads it."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from harness import BUILD, ROOT, program, run
from launching import launch, mpirun, needs_mpi, needs_preloading, printed, traced, traces

pytestmark = [needs_preloading, pytest.mark.skipif(
    "otf2_teams" not in (BUILD / "compile_commands.json").read_text(), reason="no libotf2")]


class Archive:
    """Each location's events must nest, in the order of their times."""

    def __init__(self, *paths):
        run("parsec-prof", "export", "-o", "out.otf2", *paths)
        run("otf2-print", "--silent", "--warnings-as-errors", "out.otf2")
        self.definitions = run("otf2-print", "-G", "out.otf2").stdout
        listing = run("otf2-print", "out.otf2")
        assert listing.stderr == "" and "INVALID" not in listing.stdout + self.definitions
        self.text, self.events = listing.stdout, []
        stacks, times = defaultdict(list), Counter()
        for kind, location, time, rest in re.findall(r"^([A-Z_]+) +(\d+) +(\d+) *(.*)", self.text,
                                                     re.M):
            stack = stacks[location]
            assert int(time) >= times[location]
            times[location] = int(time)
            name = rest.partition('"')[2].rpartition('"')[0]
            if kind in ("LEAVE", "THREAD_TEAM_END"):
                assert stack.pop() == name
            self.events.append((kind, int(location), tuple(stack), rest))
            if kind in ("ENTER", "THREAD_TEAM_BEGIN"):
                stack.append(name)
        assert not any(stacks.values())

    def of_kind(self, wanted):
        """Each as its location, the regions and teams around it, and its text."""
        return [event[1:] for event in self.events if event[0] == wanted]

    def regions(self):
        return {name: (role, paradigm) for name, role, paradigm in re.findall(
            r'^REGION .*? Name: "(.*?)" .* Role: (\w+), Paradigm: "?(\w+)', self.definitions, re.M)}

    def groups(self):
        """The members of each communicator, by its name."""
        return {name: [int(number) for number in re.findall(r'(\d+) \("', members)]
                for name, members in re.findall(
                    r'^GROUP .*? Name: "(.*?)" .* Type: COMM_GROUP,.* Members?: (.*)',
                    self.definitions, re.M)}


def fields(text):
    return dict(re.findall(r'(\w+): "?([^,"]*?)(?: \(.*?\)|" <\d+>)?(?:, |$)', text))


@needs_mpi
@pytest.mark.parametrize("scenario, ranks", [("ring", 3), ("communicators", 4)])
def test_messages_have_their_communicators_and_tags(scenario, ranks):
    result = mpirun(*traced(ranks, program("mpi_subject"), scenario))
    archive = Archive(*traces())
    groups = archive.groups()
    sides = []
    for kind, other in (("MPI_SEND", "Receiver"), ("MPI_RECV", "Sender")):
        queues = defaultdict(list)
        for rank, _, text in archive.of_kind(kind):
            said = fields(text)
            pair = rank, groups[said["Communicator"]][int(said[other])]
            key = pair if kind == "MPI_SEND" else pair[::-1]
            queues[key, said["Communicator"], int(said["Tag"])].append(int(said["Length"]))
        sides.append(queues)
    assert sides[0] == sides[1]
    assert Counter((*pair, size) for (pair, _, _), sizes in sides[0].items()
                   for size in sizes) == Counter(printed(result))
    used = {(name, tag) for _, name, tag in sides[0]}
    if scenario == "ring":
        assert used == {("MPI_COMM_WORLD", lap) for lap in range(10)}
    else:
        assert len(used) > 4 and "all ranks" not in dict(used)


@needs_mpi
def test_collectives():
    mpirun(*traced(4, program("mpi_waits"), "meetings"))
    archive = Archive(*traces())
    groups = archive.groups()
    ends = defaultdict(list)
    for kind in ("MPI_COLLECTIVE_END", "NON_BLOCKING_COLLECTIVE_COMPLETE"):
        for rank, around, text in archive.of_kind(kind):
            said = fields(text)
            members = groups[said["Communicator"]]
            root = members[int(said["Root"])] if said["Root"].isdigit() else None
            ends[around[-1], said["Operation"]].append(
                (rank, members, root, int(said["Sent"]), int(said["Received"])))
    world = [0, 1, 2, 3]
    assert sorted(ends["MPI_Reduce", "REDUCE"]) == [
        (rank, world, 1, 4, 16 * (rank == 1)) for rank in world]
    assert sorted(ends["MPI_Scan", "SCAN"]) == [
        (rank, [2 + rank % 2, rank % 2], None, 4, 4) for rank in world]
    assert sorted(ends["MPI_Test", "ALLREDUCE"]) == [(rank, world, None, 16, 16) for rank in world]
    assert len(ends["MPI_Comm_free", "DESTROY_HANDLE"]) == 4
    begins = archive.of_kind("MPI_COLLECTIVE_BEGIN")
    assert len(begins) == len(archive.of_kind("MPI_COLLECTIVE_END"))
    assert [around for _, around, _ in archive.of_kind("NON_BLOCKING_COLLECTIVE_REQUEST")] == [
        ("MPI_Iallreduce",)] * 4
    assert archive.regions().items() >= {
        "MPI_Init_thread": ("FUNCTION", "MPI"), "MPI_Barrier": ("BARRIER", "MPI"),
        "MPI_Bcast": ("COLL_ONE2ALL", "MPI"), "MPI_Reduce": ("COLL_ALL2ONE", "MPI"),
        "MPI_Iallreduce": ("COLL_ALL2ALL", "MPI"), "MPI_Scan": ("COLL_OTHER", "MPI"),
        "MPI_Test": ("POINT2POINT", "MPI")}.items()


@needs_mpi
def test_the_notices_of_a_window_are_no_messages():
    mpirun(*traced(2, program("mpi_waits"), "epochs"))
    archive = Archive(*traces())
    assert archive.regions()["MPI_Win_post"] == ("RMA", "MPI")
    assert not archive.of_kind("MPI_SEND") + archive.of_kind("MPI_RECV")


def test_a_trace_of_release_1_0_0():
    archive = Archive(*(ROOT / "tests/golden/release-1.0.0/ranks").glob("*.prof"))
    assert {fields(text)["Communicator"] for _, _, text in archive.of_kind("MPI_SEND")} == {
        "MPI_COMM_WORLD"}
    assert archive.regions()["MPI_Allreduce"] == ("COLL_ALL2ALL", "MPI")
    assert {fields(text)["Operation"] for _, _, text in archive.of_kind("MPI_COLLECTIVE_END")} == {
        "ALLREDUCE"}


@pytest.mark.skipif(not (BUILD / "lib/libparsec_prof_ompt.so").exists(), reason="no OpenMP backend")
def test_thread_teams():
    Path("app.c").write_text("""#include <unistd.h>
        int main(void) {
            for (int size = 2; size < 5; size++) {
                #pragma omp parallel num_threads(size < 3 ? 2 : 3)
                {
                    #pragma omp for schedule(dynamic)
                    for (int i = 0; i < 4; i++)
                        usleep(100);
                    #pragma omp task
                    usleep(100);
                }
                usleep(1000);
            }
        }""")
    run("cc", "-g", "-fopenmp", "app.c", "-o", "app")
    launch("-o", "x", "./app")
    archive = Archive(*traces())
    region = "parallel main (app.c:4)"
    assert [text.split()[-1] for _, _, text in archive.of_kind("THREAD_FORK")] == ["2", "3", "3"]
    assert sorted(len(members) for name, members in archive.groups().items()
                  if name.startswith("thread team")) == [2, 3]
    assert len(archive.of_kind("THREAD_TEAM_BEGIN")) == 8
    assert len(archive.of_kind("THREAD_JOIN")) == 3
    entered = [(around, text.split('"')[1]) for _, around, text in archive.of_kind("ENTER")]
    assert Counter(name for _, name in entered)[region] == 8
    assert {around[-1] for around, name in entered
            if name in ("omp barrier", "omp join")} == {region}
    assert archive.regions().items() >= {
        region: ("PARALLEL", "OpenMP"), "omp barrier": ("BARRIER", "OpenMP"),
        "omp join": ("IMPLICIT_BARRIER", "OpenMP")}.items()
    assert re.search(r'Name: "parallel main.* File: "app.c" <\d+>, Begin: 4', archive.definitions)
    assert re.search(r'"omp join".*\n.*SOURCE_CODE_LOCATION; "app.c:4"', archive.text)
