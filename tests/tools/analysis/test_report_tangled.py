"""Random traces that no sane host would record: the report's sums must still hold."""

import random

import pytest
from report_tools import BEGIN, END, READY, RESUME, SUSPEND, Name, Run, report, text


def tangle(rng):
    played, ranks, scale = Run(), rng.randint(1, 3), rng.choice([1, 3000])
    kinds = [played.type(f"type {n}", role) for n, role in enumerate([1, 1, 1, *range(8)])]
    streams = [played.stream(rank, role) for rank in range(ranks) for role in (0, 0, 1, 2)]
    names = []

    def moment():
        return rng.randrange(300) * scale

    for _ in range(rng.choice([5, 40, 200])):
        stream, kind = rng.choice(streams), rng.choice(kinds)
        id, begin = rng.randrange(30), moment()
        mates = [other for other in streams if other.rank == stream.rank]
        ender = rng.choice(mates) if rng.random() < 0.1 else stream
        names.append(stream.event(rng.choice([BEGIN] * 4 + [RESUME]), kind, begin, id))
        end = begin + rng.choice([0, 5, 20, 100]) * scale
        ender.event(rng.choice([END] * 4 + [SUSPEND]), kind, end, id)
        if rng.random() < 0.3:
            stream.event(READY, kind, moment(), id)
    names += [Name(0, 1000 + id, 0) for id in range(2)]
    for tag in range(len(names)):
        source, sender, receiver = rng.choice(names), rng.choice(streams), rng.choice(streams)
        home = rng.choice([stream for stream in streams if stream.rank == source.rank])
        home.link(source, rng.choice(names), moment(), rng.randrange(2))
        sender.send(moment(), receiver.rank, tag)
        receiver.receive(moment(), sender.rank, tag)
    return played.record()


@pytest.mark.parametrize("seed", range(25))
def test_the_sums_hold(seed):
    traces = tangle(random.Random(seed))
    result = report(*traces)
    for row in [result["workers"], *result["types"], *result["streams"]]:
        assert all((value or 0) >= 0 for key, value in row.items() if key.endswith("_ns"))
    if result["critical_path_ns"] is not None:
        assert result["critical_path_ns"] <= result["work_ns"]
        for prediction in report("--workers", "1,50", *traces)["predictions"]:
            assert prediction["elapsed_ns"] >= result["critical_path_ns"]
    assert "Elapsed" in text("--all", *traces)
