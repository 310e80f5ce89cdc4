"""What the diagnosis needs of the mpi backend: meetings, runs of polls, and what ends each wait."""

from collections import defaultdict
from pathlib import Path

import pytest
from harness import program, run
from launching import calls, messages, mpirun, needs_mpi, needs_preloading, traced, traces
from reading import dump

pytestmark = [needs_preloading, needs_mpi]

POLLS = {"MPI_Test", "MPI_Testsome", "MPI_Iprobe", "MPI_Request_get_status", "MPI_Win_test"}


def record(ranks, *words):
    mpirun(*traced(ranks, program("mpi_waits"), *words))
    return dump(*traces())


def polls(items):
    return [span for span in items["span"] if span["type"] in POLLS]


def ends(items, link):
    return tuple(items["span"][link[end]["row"]] for end in ("from", "to"))


@pytest.mark.parametrize("words", [
    ["spins"], ["spins", "with threads"], ["naps"], ["alternates"], ["asks_for_status"]])
def test_a_run_of_polls_is_one_wait_that_the_message_ends(words):
    items = record(2, *words)
    [link] = messages(items)
    send, wait = ends(items, link)
    assert wait == polls(items)[-1] and wait["at_begin"]["peer"] == 0
    assert wait["begin"] < send["begin"] < wait["end"]
    assert len(polls(items)) < 20  # a machine that stalls can interrupt a run


def test_a_run_of_probes_comes_before_the_receive():
    items = record(2, "probes")
    [link] = messages(items)
    send, receive = ends(items, link)
    wait = polls(items)[-1]
    assert receive["type"] == "MPI_Recv" and wait["at_end"]["bytes"] == 4
    assert wait["begin"] < send["begin"] < wait["end"] <= receive["begin"]


def test_own_code_between_polls_is_in_no_span():
    own_ns = 1000 * int(mpirun(*traced(1, program("mpi_waits"), "overlaps")).stdout)
    items = dump(*traces())
    first, last = [span for span in items["span"] if span["type"] == "MPI_Barrier"]
    polled = sum(span["end"] - span["begin"] for span in polls(items))
    assert len(polls(items)) >= 3 and last["begin"] - first["end"] - polled > 0.98 * own_ns


def test_polls_that_nothing_follows_are_ended():
    items = record(1, "polling_threads")
    assert len({span["stream"] for span in polls(items)}) == 2 and not items["error"]
    assert len({span["id"] for span in calls(items)}) == len(calls(items))


def test_a_rank_that_is_killed_while_it_polls_has_an_open_span():
    mpirun(*traced(1, program("mpi_waits"), "killed_polling"), status=137)
    [wait] = [error for error in dump(*traces(), status=3)["error"] if error.get("type")]
    assert wait["type"] == "MPI_Test" and wait["payload"]["peer"] == 0


def test_polls_end_with_the_last_if_the_rank_is_killed_much_later():
    mpirun(*traced(1, program("mpi_waits"), "killed_after_polling"), status=137)
    items = dump(*traces(), status=3)
    assert not [error for error in items["error"] if error.get("type")]
    assert 10_000 < sum(span["end"] - span["begin"] for span in polls(items)) < 600_000_000
    run("dbpreader", "recover", *traces(), status=3)
    assert polls(dump(*traces(), status=3)) == polls(items)


def test_meetings():
    items = record(4, "meetings")
    found = defaultdict(list)
    for span in calls(items):
        if "round" in span["at_begin"]:
            found[span["at_begin"]["communicator"], span["at_begin"]["round"]].append(span)
    assert all(len({(span["type"], span["at_begin"]["members"]) for span in spans}) == 1
               for spans in found.values())
    everyone = [0, 1, 2, 3]
    meetings = [(spans[0]["type"][4:], [span["rank"] for span in spans],
                 spans[0]["at_begin"]["members"]) for spans in found.values()]
    assert sorted(meetings) == sorted([
        ("Barrier", [1, 2, 3], 4), ("Comm_split", [1, 2, 3], 4),
        *[("Barrier", [rank], 1) for rank in everyone],
        ("Scan", [0, 2], 2), ("Scan", [1, 3], 2), ("Comm_create_group", [0, 3], 2),
        ("Intercomm_create", [0, 2], 2), ("Intercomm_create", [1, 3], 2),
        *[(name, everyone, 4) for name in ("Bcast", "Iallreduce", "Reduce", "Cart_create",
                                           "Neighbor_allgather", "Neighbor_allgather",
                                           "Comm_free")]])
    assert [span["at_begin"]["peer"] for span in calls(items)
            if span["type"] == "MPI_Bcast"] == [-1, 2, 2, 2]
    assert sorted((start["rank"], start["type"], end["rank"], end["type"]) for start, end in
                  (ends(items, link) for link in items["link"])) == [
        (rank, "MPI_Iallreduce", rank, "MPI_Test") for rank in everyone]
    assert [(mark["rank"], mark["payload"]["peer"]) for mark in items["mark"]
            if mark["type"] == "MPI_neighbor"] == [(0, 1), (1, 0), (1, 2), (2, 1), (2, 3), (3, 2)]
    members = defaultdict(dict)
    for mark in items["mark"]:
        if mark["type"] == "MPI_member":
            members[mark["payload"]["communicator"]][mark["payload"]["position"]] = mark["rank"]
    groups = sorted([group[i] for i in range(len(group))] for group in members.values())
    between = [2, 0, 3, 1] if [2, 0, 3, 1] in groups else [3, 1, 2, 0]
    assert groups == sorted([[0], [1], [2], [3], [2, 0], [3, 1], [0, 3], between, everyone])


def test_post_and_complete_release_the_other_side():
    items = record(2, "epochs")
    pairs = [ends(items, link) for link in items["link"]]
    assert sorted((first["type"][8:], second["type"][8:]) for first, second in pairs) == [
        ("complete", "test"), ("complete", "wait"), ("post", "start"), ("post", "start")]
    assert all(first["begin"] < second["end"] for first, second in pairs)


def test_a_lock_that_is_held():
    items = record(2, "held_lock")
    call, wait = [span for span in calls(items) if span["rank"] == 1 and "Win_lock" in span["type"]]
    assert wait["type"] == "MPI_Win_lock_wait"
    assert wait["at_begin"] == {"site": call["at_begin"]["site"], "holder": -1}
    [unlock] = [span for span in calls(items)
                if (span["rank"], span["type"]) == (0, "MPI_Win_unlock")]
    assert call["begin"] <= wait["begin"] and unlock["begin"] < wait["end"] <= call["end"]


def test_a_wait_says_whom_it_is_for():
    items = record(3, "waits_for_peers")
    assert [span["at_begin"]["peer"] for span in calls(items)
            if "Wait" in span["type"]] == [1, -2, 2]
    [link] = [link for link in items["link"] if link["kind"] == "dependency"]
    assert [span["type"] for span in ends(items, link)] == ["MPI_Issend", "MPI_Wait"]


def test_the_span_of_init_covers_the_real_call():
    """Nothing but that call takes any time between the two readings."""
    Path("app.cpp").write_text("""#include <mpi.h>
        #include <chrono>
        #include <cstdio>
        int main() {
            auto before = std::chrono::steady_clock::now();
            MPI_Init(nullptr, nullptr);
            auto spent = std::chrono::steady_clock::now() - before;
            MPI_Barrier(MPI_COMM_WORLD);
            std::printf("%ld", (long)std::chrono::nanoseconds(spent).count());
            MPI_Finalize();
        }""")
    run("mpicxx", "-g", "-w", "app.cpp", "-o", "app")
    spent = int(mpirun(*traced(1, "./app")).stdout)
    spans = calls(dump(*traces()))
    assert [(span["type"], span["at_begin"]["site"]) for span in spans] == [
        ("MPI_Init", "main (app.cpp:6)"), ("MPI_Barrier", "main (app.cpp:8)"),
        ("MPI_Finalize", "main (app.cpp:10)")]
    assert spans[0]["begin"] >= 0
    assert 0.5 * spent < spans[0]["end"] - spans[0]["begin"] < 1.01 * spent


def test_a_rank_that_is_killed_after_finalize_has_finished():
    mpirun(*traced(1, program("mpi_waits"), "killed_after_finalize"), status=137)
    assert [span["type"] for span in calls(dump(*traces()))] == ["MPI_Init_thread", "MPI_Finalize"]
