"""More begins without an end than the reader can hold cost none of the other events."""

import json

import pytest
from harness import run
from reading import dump

COUNT = 5_000_000


def record(folder, shape):
    run("many_spans", shape, COUNT, env={"PARSEC_MCA_profile_filename": folder / shape})
    return folder / f"{shape}-0.prof"


@pytest.fixture(scope="module")
def leaking(tmp_path_factory):
    return record(tmp_path_factory.mktemp("leaking"), "leaking")


def test_the_report_has_every_span_and_counts_the_begins(leaking):
    report = json.loads(run("parsec-prof", "report", "--json", leaking).stdout)
    assert {row["name"]: row["count"] for row in report["types"]} == {"outer": 1, "task": 5000}
    assert (report["lost"]["open_spans"], report["lost"]["errors"]) == (COUNT, 0)


def test_selections(leaking):
    items = dump("--types", "outer", leaking)
    (outer,) = items["span"]
    assert not items["error"]
    early = dump("--to", f"{outer['begin']}ns", leaking)
    assert early["span"] == [outer] and len(early["error"]) < 100


def test_spans_that_were_given_up_and_do_end_are_a_loss(tmp_path):
    result = run("dbpreader", "info", record(tmp_path, "crossing"), status=3)
    assert result.stderr.count('the oldest of "task" were not paired') == 1
    totals = dict(part.split() for part in result.stdout.splitlines()[-1].split(", "))
    spans, errors = int(totals["spans"]), int(totals["errors"])
    assert 2 * spans + errors == 2 * COUNT and spans > 3_000_000
