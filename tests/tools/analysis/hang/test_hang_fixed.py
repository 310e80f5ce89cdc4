"""Who waits for whom at the end of traces with fixed times."""

import struct
from pathlib import Path

import pytest
from report_tools import (BEGIN, COMMUNICATION, MARK, RESUME, RUNTIME, SUSPEND, TASK, WAIT, Run,
                          report, sentences, text)

MS, SECOND = 10**6, 10**9
SHUTDOWN, CALL, COMPLETES = 4, 16, 128
MEMBER, LOCK, BARRIER, ALL_TO_ALL, FROM_ROOT, TO_ROOT = 0x200, 0x500, 0x600, 0x800, 0x900, 0xA00
MEMBERSHIP, ANY = 0xF00, -2


class Job(Run):
    """Its ranks have one thread each, and are killed at a time that a mark shows."""

    CALLS = {"recv": 0, "test": COMPLETES, "barrier": ALL_TO_ALL, "allreduce": ALL_TO_ALL,
             "bcast": FROM_ROOT, "reduce": TO_ROOT}

    def __init__(self, count):
        super().__init__()
        fields = "peer{int64_t};communicator{int64_t};round{int64_t};bytes{int64_t}"
        self.calls = {name: self.type(name, COMMUNICATION, fields, CALL | traits)
                      for name, traits in self.CALLS.items()}
        self.finalize = self.type("finalize", RUNTIME, "", CALL | SHUTDOWN | ALL_TO_ALL)
        self.member = self.type("member", RUNTIME, "communicator{int64_t}", MEMBERSHIP)
        self.alive = self.type("alive", RUNTIME)
        self.ranks = [self.stream(rank) for rank in range(count)]

    def call(self, rank, name, begin, end=None, peer=-1, group=0, round=0, size=8):
        payload = struct.pack("=4q", peer, group, round, size)
        if end is None:
            return self.ranks[rank].event(BEGIN, self.calls[name], begin, begin, payload)
        return self.ranks[rank].span(self.calls[name], begin, end, begin, payload)

    def kill(self, time, *flags, **ends):
        """`ends` gives other times to some ranks, as r1=SECOND."""
        for stream, _ in self.streams:
            stream.event(MARK, self.alive, ends.get(f"r{stream.rank}", time))
        return report(*flags, *self.record(killed=True), status=3)


def waits(result):
    return [(row["rank"], row["where"], row["waits_for"]) for row in result["blocked"]]


def hangs(result):
    return [row["cause"] for row in result["findings"] if row["cause"] in ("hang", "deadlock")]


def ring(count, **options):
    job = Job(count)
    for rank in range(count):
        job.call(rank, "recv", (rank + 1) * MS, peer=(rank + 1) % count, **options)
    return job


def test_a_deadlock_in_which_no_span_ever_ended():
    result = ring(2).kill(3 * SECOND + MS)
    finding, = result["findings"]
    assert result["bound"] == "deadlock"
    assert finding.pop("advice").startswith(
        "The cycle: rank 0 waits for rank 1 in recv for 3.00 s, "
        "and rank 1 for rank 0 in recv for 3.00 s.")
    assert finding == {"cause": "deadlock", "where": "recv", "ranks": [0, 1],
                       "lost_ns": 6 * SECOND - MS, "gain_ns": None}
    first, second = result["blocked"]
    assert second["since_ns"] - first["since_ns"] == MS and first["duration_ns"] == 3 * SECOND
    assert "Blocked at the end in" in text(*Path().glob("*.prof"), status=3)


@pytest.mark.parametrize("late, others", [(MS, 0), (SECOND, 1)])
def test_an_earlier_loss_is_listed_unless_it_is_slight_beside_the_hang(late, others):
    job = Job(2)
    for rank in (0, 1):
        job.call(rank, "barrier", 0, 1)
        job.call(rank, "barrier", 1 + rank * late, late + 2, round=1)
        job.call(rank, "recv", late + 3, peer=1 - rank)
    first, *rest = job.kill(3 * SECOND)["findings"]
    assert (first["cause"], len(rest)) == ("deadlock", others)


def test_a_long_ring_is_summed_up():
    result = ring(40).kill(3 * SECOND)
    assert result["findings"][0]["ranks"] == list(range(40)) and len(result["blocked"]) == 40
    assert ", then 36 more, and rank 39 for rank 0 in recv" in result["findings"][0]["advice"]


def test_a_moment_of_waiting_is_no_hang():
    result = ring(2).kill(100 * MS)
    assert not hangs(result) and waits(result) == [(0, "recv", "rank 1"), (1, "recv", "rank 0")]
    assert "shows no hang. Rank 0 waits for rank 1 in recv for 99.0 ms" in result["verdict"]


def test_a_large_message_may_still_be_under_way():
    assert not hangs(ring(2, size=10**9).kill(2 * SECOND))


def test_a_rank_that_is_killed_later_has_not_hung():
    job = Job(2)
    job.call(0, "recv", 5 * SECOND, peer=1)
    job.call(1, "recv", 5 * SECOND, peer=0)
    assert not hangs(job.kill(5 * SECOND + 900 * MS, r0=5 * SECOND + MS))


def test_a_deadlock_is_named_while_another_rank_computes():
    job = Job(3)
    job.call(0, "recv", MS, peer=1)
    job.call(1, "recv", MS, peer=0)
    job.call(2, "recv", MS, 2 * MS, peer=0)
    result = job.kill(3 * SECOND)
    assert (result["bound"], result["findings"][0]["ranks"]) == ("deadlock", [0, 1])


@pytest.mark.parametrize("group, expected", [(0, []), (7, ["deadlock"])])
def test_a_wildcard_is_stuck_only_if_its_whole_communicator_is(group, expected):
    job = Job(3)
    for rank in (0, 1):
        job.ranks[rank].event(MARK, job.member, 0, payload=struct.pack("=q", 7))
        job.call(rank, "recv", MS, peer=ANY, group=group)
    job.call(2, "recv", MS, 2 * MS, peer=0)
    assert hangs(job.kill(3 * SECOND)) == expected


def test_a_rank_that_has_left_a_collective_is_not_waited_for():
    job = Job(4)
    job.call(0, "reduce", MS, peer=0)
    job.call(1, "reduce", MS, 2 * MS, peer=0)
    job.call(1, "barrier", 3 * MS, round=1)
    job.call(2, "reduce", MS, 2 * MS, peer=0)
    job.call(3, "recv", MS, 2 * MS, peer=0)
    result = job.kill(3 * SECOND)
    assert waits(result) == [(0, "reduce", "rank 3"), (1, "barrier", "ranks 0,2,3")]
    assert not hangs(result)
    assert "Rank 3 does not wait: for 3.00 s it has been in its own code after recv." \
        in result["verdict"]


def test_a_rank_that_made_another_collective_call_has_not_arrived():
    job = Job(2)
    job.call(0, "barrier", MS)
    job.call(1, "bcast", MS, 2 * MS, peer=1)
    job.ranks[1].event(BEGIN, job.finalize, 3 * MS)
    result = job.kill(3 * SECOND)
    assert waits(result) == [(0, "barrier", "rank 1"), (1, "finalize", "rank 0")]
    assert result["bound"] == "deadlock" and "same collectives" in result["findings"][0]["advice"]


@pytest.mark.parametrize("earlier, expected", [(MS, ["hang"]), (2 * SECOND, [])])
def test_a_collective_that_all_have_entered_is_judged_by_the_earlier_ones(earlier, expected):
    job = Job(2)
    for rank in (0, 1):
        job.call(rank, "allreduce", 0, earlier)
        job.call(rank, "allreduce", 2 * SECOND, round=1)
    result = job.kill(5 * SECOND)
    assert hangs(result) == expected and "though all have arrived" in result["verdict"]


def test_a_rank_that_died():
    job = Job(3)
    job.call(0, "barrier", MS)
    job.call(1, "recv", MS, 2 * MS, peer=0)
    job.call(2, "barrier", MS)
    result = job.kill(5 * SECOND, r1=SECOND)
    assert (result["bound"], result["findings"][0]["ranks"]) == ("hang", [1])
    assert "Rank 1 crashed or was killed: its trace ends 4.00 s before" in result["verdict"]


def test_a_rank_that_is_not_selected_may_be_busy():
    result = ring(3).kill(3 * SECOND, "--ranks", "0,1")
    assert not hangs(result) and waits(result)[1] == (1, "recv", "rank 2 (not traced)")


@pytest.mark.parametrize("gap, receives, expected", [(MS, False, ["deadlock"]), (MS, True, []),
                                                     (90 * MS, False, [])])
def test_runs_of_failed_polls_are_one_wait(gap, receives, expected):
    job = Job(2)
    for rank in (0, 1):
        for begin in range(0, 2 * SECOND, 100 * MS):
            job.call(rank, "test", begin, begin + 100 * MS - gap, peer=1 - rank)
        job.call(rank, "test", 2 * SECOND, peer=1 - rank)
    if receives:
        poll = job.call(1, "test", 2 * SECOND - 900_000, 2 * SECOND - 800_000, peer=0)
        job.ranks[1].link(job.call(0, "test", 2 * SECOND - 990_000, 2 * SECOND - 980_000), poll)
    result = job.kill(2 * SECOND + 10 * MS)
    assert hangs(result) == expected


class Team(Job):
    def __init__(self, count):
        super().__init__(1)
        self.threads = self.ranks + [self.stream() for _ in range(count - 1)]
        self.region = self.type("region", TASK, "", MEMBER)
        self.lock = self.type("lock", WAIT, "holder{int64_t}", LOCK)
        self.barrier = self.type("meet", WAIT, "team{int64_t};round{int64_t}", BARRIER)

    def wait(self, number, type, begin, *fields):
        self.threads[number].span(self.region, 0, begin, number + 1, kinds=(BEGIN, SUSPEND))
        payload = struct.pack(f"={len(fields)}q", *fields)
        self.threads[number].event(BEGIN, type, begin, number + 1, payload)


def test_a_thread_that_takes_its_own_lock():
    team = Team(1)
    team.wait(0, team.lock, MS, 0)
    result = team.kill(3 * SECOND)
    assert result["bound"] == "deadlock" and waits(result) == [(0, "lock", "thread 0")]


def test_a_lock_that_has_changed_hands_is_no_deadlock():
    """Thread 0 held the lock when thread 1 began to wait. Now thread 2 has it, and is busy."""
    team = Team(3)
    team.wait(0, team.barrier, 10 * MS, 1, 0)
    team.wait(1, team.lock, MS, 0)
    team.threads[2].event(BEGIN, team.region, 0, 3)
    assert not hangs(team.kill(3 * SECOND))


def test_a_resumed_wait_has_the_fields_of_its_first_span():
    team = Team(2)
    team.wait(0, team.barrier, MS, 1, 0)
    team.threads[0].event(SUSPEND, team.barrier, 2 * MS, 1)
    team.threads[0].event(RESUME, team.barrier, 3 * MS, 1)
    team.wait(1, team.lock, MS, 0)
    result = team.kill(3 * SECOND)
    assert result["bound"] == "deadlock"
    assert waits(result) == [(0, "meet", "thread 1"), (0, "lock", "thread 0")]


def test_the_waits_after_the_listed_open_spans_count():
    job = ring(2)
    unended = job.type("unended", RUNTIME)
    for id in range(1100):
        job.ranks[0].event(BEGIN, unended, id, id)
    assert job.kill(3 * SECOND)["bound"] == "deadlock"
    assert sentences(text(*Path().glob("*.prof"), status=3)).startswith("The run is in a deadlock")
