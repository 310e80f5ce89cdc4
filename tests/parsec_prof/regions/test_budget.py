"""profile_budget: what is throttled, that counts stay exact, and who says so."""

import json

import pytest
from harness import run
from pins_tools import Trace, messages, needs_prof2h5
from region_tools import each, information, play, trace

COUNT = 300_000
# A small ring keeps the drain, which does the weighing, close behind the program.
BUDGET = {"profile_budget": "0.1%", "profile_buffer_size": "64K"}


def account(status=0):
    """By type: how many spans or marks were recorded, and the gap of a throttled one."""
    items = trace(status)
    recorded = {}
    for item in items["span"] + items["mark"]:
        recorded[item["type"]] = recorded.get(item["type"], 0) + 1
    gaps = [gap for gap in items["gap"] if gap["cause"] == "throttled"]
    assert len(gaps) == len({gap["type"] for gap in gaps})
    assert status or items["error"] == []
    return recorded, {gap["type"]: gap for gap in gaps}


@pytest.mark.parametrize("kind", ["region", "scope", "task", "plain", "tokenless", "mark"])
def test_a_short_and_frequent_type_is_counted_exactly(kind):
    result = play(f"begin all; race {kind} tiny {COUNT} 0;" + each("rare") + "end all", **BUDGET)
    recorded, gaps = account()
    assert result.stderr == "" and list(gaps) == ["tiny"]
    assert recorded["tiny"] + gaps["tiny"]["count"] == 4 * COUNT
    assert recorded["tiny"] < COUNT and recorded["all"] == recorded["rare"] == 1
    assert not any("crosses_gap" in span for span in trace()["span"])


def test_without_a_budget_or_within_it_everything_is_recorded():
    for budget, count in ("none", 20_000), ("10%", 5000):
        play(f"loop region tiny {count} 0", profile_budget=budget, profile_buffer_size="8K")
        assert account() == ({"tiny": count}, {})


def test_long_types_stay_while_short_ones_go():
    turn = "begin long; loop region tiny 400 0; spin 300; end long;"
    play(turn * 300, **BUDGET)
    recorded, gaps = account()
    assert list(gaps) == ["tiny"] and recorded["long"] == 300


@pytest.mark.parametrize("kind, begin, end", [("region", "begin tiny", "end tiny"),
                                              ("task", "task tiny 1 begin", "task tiny 1 end"),
                                              ("plain", "open tiny 1 0", "close 1")])
def test_a_span_that_is_open_when_its_type_is_throttled_still_ends(kind, begin, end):
    play(f"init; {begin}; loop {kind} tiny {COUNT} 0; {end}", **BUDGET)
    recorded, gaps = account()
    assert recorded["tiny"] + gaps["tiny"]["count"] == COUNT + 1
    assert trace()["span"][0]["end"] > gaps["tiny"]["begin"]


def test_excluded_and_paused_spans_are_not_counted():
    play(f"loop region tiny {COUNT} 0; pause; loop region tiny 7 0; resume; begin quiet;"
         "loop region tiny 9 0; end quiet", profile_exclude="tree(quiet)", **BUDGET)
    recorded, gaps = account()
    assert recorded["tiny"] + gaps["tiny"]["count"] == COUNT


@pytest.mark.parametrize("ending, period", [("flush; loop region tiny 5 0", "1h"),
                                            ("spin 1000000", "10ms")])
def test_a_killed_run_has_the_count_of_its_last_flush(ending, period):
    play(f"loop region tiny {COUNT} 0; {ending}; kill", status=-9, profile_flush_period=period,
         **BUDGET)
    recorded, gaps = account(status=3)
    assert recorded["tiny"] + gaps["tiny"]["count"] == COUNT


def test_scopes_stop_counting_themselves_in_a_pause():
    play(f"loop scope tiny {COUNT} 0; pause; loop scope tiny 7 0; resume; loop scope tiny 9 0",
         **BUDGET)
    recorded, gaps = account()
    assert recorded["tiny"] + gaps["tiny"]["count"] == COUNT + 9


@pytest.mark.parametrize("kind", ["region", "scope"])
def test_the_next_trace_starts_afresh(kind):
    play(f"init; loop {kind} tiny {COUNT} 0; fini;" * 2, **BUDGET)
    recorded, gaps = account()
    assert recorded["tiny"] + gaps["tiny"]["count"] == COUNT


@needs_prof2h5
def test_the_tables_and_the_report_say_which_and_from_when():
    play(f"begin all; loop region tiny {COUNT} 0; end all", **BUDGET)
    gap = account()[1]["tiny"]
    assert information()["profile_budget"] == "0.1%"
    tables = Trace()
    row = tables.table("gaps").query("cause == 'throttled'").iloc[0]
    assert (tables.types.name[row.type], row.begin, row["count"]) == ("tiny", gap["begin"],
                                                                      gap["count"])
    assert tables.table("nodes").complete.all()
    report = json.loads(run("parsec-prof", "report", "--json", "run-0.prof").stdout)
    assert report["throttled"] == [{"type": "tiny", "from_ns": gap["begin"],
                                    "counted": gap["count"], "ranks": 1}]
    text = " ".join(run("parsec-prof", "report", "run-0.prof").stdout.split())
    assert "only counted: tiny from " in text and f"{gap['count']:,} more" in text


@pytest.mark.parametrize("value", ["1", "0.01", "0%", "101%", "-1%", "fast"])
def test_a_bad_budget_gets_a_warning(value):
    (message,) = messages(play(each("a"), profile_budget=value))
    assert f'cannot be "{value}": use none, or a percentage' in message
