"""What a trace knows that it lacks reaches every output, and none then says that it is whole."""

import json
import re
import struct
from pathlib import Path

import native
import pytest
from converted import convert, needs_prof2h5, rows
from harness import ROOT, program, run
from launching import launch, needs_preloading
from reading import Script, dump
from report_tools import report, sentences, text

GAP_OF_THE_RANK = 9
OVERFLOW, WRITE_FAILED, OF_A_LATER_VERSION = 0, 6, 99
COMMON = "Tasks of an unknown entry point were not recorded."
OWN = "The <b>second</b> device \x1b[2Jwas not traced."
OWN_AS_TEXT = OWN.replace("\x1b", "\\x1B")


def script_with(reasons, spans=1, **options):
    script = Script(**options)
    work = script.type("work")
    for number in range(spans):
        script.span(100 * number, 100 * number + 50, (work, 0, number))
    for reason in reasons:
        script.call("information", "missed", reason)
    return script


@pytest.fixture
def traces():
    """Rank 0 missed nothing, and rank 1 says one thing twice."""
    origin = Script().origin
    for rank, reasons in enumerate([[], [COMMON, COMMON], [COMMON, OWN]]):
        script_with(reasons, rank=rank, nb_ranks=3, origin=origin).write()
    return sorted(Path().glob("run-*.prof"))


def diff(*runs):
    return json.loads(run("parsec-prof", "diff", "--json", *runs, status=3).stdout)


def page_notes(*traces):
    run("parsec-prof", "export", "-o", "page.html", *traces, status=3)
    meta = re.search(r'<script id="meta"[^>]*>(.*?)</script>', Path("page.html").read_text(), re.S)
    return json.loads(meta[1])["notes"]


def test_check_lists_it(traces):
    items = dump(*traces, command="check", status=3)
    assert [(item["rank"], item["reason"]) for item in items["missed"]] == [
        (1, COMMON), (2, COMMON), (2, OWN)]
    assert items["stderr"].count(COMMON) == 1 and OWN_AS_TEXT in items["stderr"]
    last = run("dbpreader", "check", *traces, status=3).stdout.splitlines()[-1]
    assert last.startswith("incomplete") and last.endswith("missed 3")
    assert f"missed: {OWN_AS_TEXT}" in run("dbpreader", "info", *traces, status=3).stdout


def test_the_report_has_it(traces):
    said = sentences(text(*traces, status=3))
    assert "Nothing was lost" not in said
    assert f"Missed on rank 1 and 1 other: {COMMON} Missed on rank 2: {OWN_AS_TEXT}" in said
    result = report(*traces, status=3)
    assert result["lost"]["any"] and result["lost"]["missed"] == 2
    assert result["missed"] == [dict(reason=COMMON, first_rank=1, ranks=2),
                                dict(reason=OWN, first_rank=2, ranks=1)]
    assert "Nothing was lost." in sentences(text("--ranks", 0, *traces))


def test_many_reasons_are_cut_to_the_screen_unless_all_are_asked_for():
    script_with([f"Reason {number} applies." for number in range(30)]).write()
    assert "Missed: 22 more" in text("run-0.prof", status=3)
    assert text("--all", "run-0.prof", status=3).count("Missed: Reason") == 30


def test_diff_has_it_for_the_run_that_missed_it(traces):
    script_with([]).write("clean")
    said = sentences(text("clean", "run", command="diff", status=3))
    assert said.index("B: run-0.prof") < said.index(COMMON)
    result = diff("clean", "run")
    assert [[row["reason"] for row in result[side]["missed"]] for side in "ab"] == [
        [], [COMMON, OWN]]
    assert [result[side]["lost_any"] for side in "ab"] == [False, True]


def test_the_page_has_it(traces):
    assert {f"Missed: {COMMON}", f"Missed: {OWN_AS_TEXT}"} <= set(page_notes(*traces))


@needs_prof2h5
@pytest.mark.parametrize("flags, table", [((), "missed"),
                                          (("--ptt-version", 2), "parsec_prof/missed")])
def test_the_tables_have_it(traces, flags, table):
    with convert(*flags, *traces, status=3) as file:
        assert rows(file[table], "node_id", "reason") == [(1, COMMON), (2, COMMON), (2, OWN)]


@needs_preloading
@pytest.mark.parametrize("spans", [0, 1])
def test_the_launchers_summary_has_it(spans):
    said = launch(program("record_script"), input=script_with([COMMON], spans).text()).stderr
    assert f"Missed: {COMMON}" in said and "Nothing was lost" not in sentences(said)


def with_gap(cause, count):
    """The golden trace whose one gap was made by the budget, with another cause and count."""
    data = (ROOT / "tests/golden/1/flood/flood-0.prof").read_bytes()
    changed = data[:native.PREAMBLE]
    for block in native.blocks(data):
        body = block.body
        for kind, numbers, _ in native.metas(block) if block.kind == native.META else ():
            if kind == GAP_OF_THE_RANK:
                body = body.replace(struct.pack("<4q", *numbers[:4]),
                                    struct.pack("<4q", cause, *numbers[1:3], count))
        changed += native.encode(block._replace(body=body))
    Path("gap-0.prof").write_bytes(changed)
    return "gap-0.prof"


@pytest.mark.parametrize("cause", [OVERFLOW, OF_A_LATER_VERSION])
def test_dropped_events_reach_every_report(cause):
    trace = with_gap(cause, 10)
    assert "dropped events 10" in run("dbpreader", "check", trace, status=3).stdout
    assert "Lost: 10 events dropped" in sentences(text(trace, status=3))
    assert "The recorder dropped 10 events." in page_notes(trace)
    result = diff(trace, trace)
    assert result["b"]["dropped_events"] == sum(gap["events"] for gap in result["b"]["gaps"]) == 10


def test_a_gap_whose_events_were_not_counted_is_a_loss():
    trace = with_gap(WRITE_FAILED, 0)
    assert "Nothing was lost" not in sentences(text(trace, status=None))
    assert report(trace, status=None)["lost"]["any"]
