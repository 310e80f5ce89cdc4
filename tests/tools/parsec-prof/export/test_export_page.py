"""The timeline page, used in Chromium as a person would use it."""

import base64
import os
import random
import struct
import time
from pathlib import Path

import pytest
import scenes
from browser import Page
from harness import SHARED, needs_shared, run
from pbt import Trace
from report_tools import US
from scenes import export
from test_time_axis import AXES, TEXTS, write_ranks

SHIFT, ENTER = 8, "\ue007"
BLUE, ORANGE, DIMMED = "#3b7dd8", "#f2a03d", "#d9dee7"


@pytest.fixture(scope="module")
def chromium():
    page = Page()
    yield page
    page.driver.quit()


@pytest.fixture
def show(chromium):
    def show(*args, **options):
        chromium.stderr = export("out.html", *args, **options).stderr
        assert os.path.getsize("out.html") < 20_000_000
        chromium.open("out.html")
        return chromium

    yield show
    assert chromium.read("performance.getEntriesByType('resource').length") == 0
    assert chromium.console() == []


def test_the_page_draws_the_run_and_its_report(show):
    page = show(*scenes.story())
    assert page.text("#facts") == "2 ranks · 5 streams · 8 spans"
    assert page.text("#notes") == "" and "summary" not in page.stderr
    assert [page.color(page.spot(0, ns)) for ns in (50_000, 250_000)] == [ORANGE, BLUE]
    assert "critical path\n400 µs" in page.text("#figures")
    assert page.text("#verdict") != ""
    report = run("parsec-prof", "report", *Path().glob("scene-*.prof")).stdout
    assert page.read("document.querySelector('pre').textContent") == report
    assert page.read("display.usage.mean()") == pytest.approx(480 / (3 * 500))


def test_utilisation_is_the_reports(show):
    page = show(*scenes.nested())
    assert page.text("#figures").endswith("in tasks, on 2 workers\n30%")
    assert page.read("display.usage.mean()") == pytest.approx(0.3)
    assert "inner" in page.hover([page.spot(0, 450 * US)[0], page.read("view.bands.usage.y + 9")])


def test_hovering_gives_details(show):
    page = show(*scenes.story())
    details = page.hover(page.spot(0, 200_000))
    for part in ("gemm", "Rank 0, worker 0 · on the critical path", "duration 200 µs", "rate 0.25",
                 f"big {2**64 - 2}", "cycles 30000", "links 1 in, 1 out"):
        assert part in details
    assert page.hover(page.spot(0, 80_000)).startswith("inner")
    assert "critical path" not in page.hover(page.spot(1, 150_000, 0.4))
    assert "text halfway" in page.hover(page.spot(1, 210_000, 0.92))
    assert page.hover(page.spot(0, 450_000)) == ""
    x = page.spot(0, 150_000)[0]
    assert page.hover([x, page.read("view.bands.usage.y + 9")]).startswith("67% of the workers")
    assert page.hover([x, page.read("view.bands.charts.y + 9")]).endswith("Rank 0 3")
    assert page.hover([x, page.read("view.bands.charts.y + 70")]).endswith("150 M")


def test_zooming_and_panning(show):
    page = show(*scenes.story())
    spot = page.spot(0, 200_000)
    page.mouse("mouseWheel", spot, deltaX=0, deltaY=-300)
    time.sleep(0.3)
    start, stop = page.window()
    assert stop - start < 300_000 and page.spot(0, 200_000)[0] == pytest.approx(spot[0], abs=2)
    page.drag(spot, [spot[0] - 100, spot[1]])
    assert page.spot(0, 200_000)[0] == pytest.approx(spot[0] - 100, abs=2)
    page.find("body").send_keys("0")
    assert page.window() == [0, 500_000]
    page.drag(page.spot(0, 10_000), page.spot(0, 50_000), SHIFT)
    assert page.window() == pytest.approx([10_000, 50_000], abs=1000)
    assert page.color(spot) == ORANGE

    window = page.window()
    time.sleep(0.3)
    page.open("out.html", page.read("location.hash"))
    assert page.window() == pytest.approx(window, abs=1)
    page.find("body").send_keys("w" * 24)
    assert page.window()[1] - page.window()[0] == pytest.approx(10)


def test_searching(show):
    page = show(*scenes.story())
    for query, found in (("GEM", "3 spans, 380 µs"), ("gemm >90us", "2 spans, 300 µs"),
                         ("absent", "no match"), ("k=-2", "1 span, 80.0 µs")):
        page.find("#search").clear()
        page.find("#search").send_keys(query)
        assert page.text("#found") == found
    assert [page.color(page.spot(track, 190_000, 0.7)) for track in (0, 1)] == [DIMMED, BLUE]
    page.find("#search").send_keys(ENTER)
    assert page.read("trace.begin[view.selected]") == 120_000 and page.window()[1] < 500_000


def test_each_control_changes_the_picture(show):
    page = show(*scenes.story())
    pictures = {page.read("byId('canvas').toDataURL()")}
    controls = ["#path [value='0']", "#links", "#expand", "#colors", "#dark", "#zoom-in",
                "#legend button"]
    for control in controls:
        page.find(control).click()
        pictures.add(page.read("byId('canvas').toDataURL()"))
    assert len(pictures) == 1 + len(controls)
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                {"behavior": "allow", "downloadPath": os.getcwd()})
    page.find("#save").click()
    deadline = time.monotonic() + 60
    while not Path("timeline.png").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert struct.unpack(">I", Path("timeline.png").read_bytes()[16:20]) == \
        (2 * page.read("view.width"),)


def test_names_stay_text(show):
    page = show(*scenes.hostile())
    for i in (0, 1, 3, 6, 7):
        name = scenes.HOSTILE[i].decode()
        title, *_, field = page.hover(page.spot(0, 1000 * i + 450)).splitlines()
        assert (title, field) == (name, f"{name.replace(' ', '_')} {name}")
    assert page.text("#title") == scenes.HOSTILE[0].decode()
    assert page.driver.title != "taken"
    assert page.read("[document.images.length, document.scripts.length]") == [0, 4]


def cards(page):
    return page.read("Array.from(document.querySelectorAll('#report h2'), (h) => h.textContent)")


def test_the_diagnosis_of_a_plain_mpi_program(show):
    page = show(*scenes.uneven_ranks())
    assert cards(page)[:3] == ["Findings", "Waits", "Efficiency"]
    finding = page.text(".findings li")
    assert "in the code before MPI_Allreduce in step (app.c:7), on rank 2" in finding
    assert "gain 45.0 ms (56%)" in finding and "Spread the work evenly" in finding
    assert "MPI_Allreduce in step (app.c:7) collective 8 180 ms" in page.text(".places")
    assert "load balance 44%" in " ".join(page.text("#report").split())
    strip = [page.spot(0, 30_000_000)[0], page.read("view.bands.path.y + 7")]
    assert page.hover(strip).startswith("own code\nRank 2 · on the critical path\nduration 40.0 ms")


def test_a_deadlock_comes_first_and_its_sites_stay_text(show):
    site = "<img src=x onerror=alert(1)></script>&amp; (a.c:1)"
    page = show(*scenes.deadlocked(site), status=3)
    assert cards(page)[:2] == ["Findings", "Blocked at the end"]
    assert f"in MPI_Recv in {site}, on ranks 0–1" in page.text(".findings li")
    assert f"MPI_Recv in {site} 1 0 rank 0" in page.text(".places")
    assert page.read("[document.images.length, document.scripts.length]") == [0, 4]


@needs_shared
def test_phases_and_caveats(show):
    folder = SHARED / "traces/potrf"
    page = show(*folder.glob("*.prof"))
    assert cards(page).index("Phases") + 1 == cards(page).index("Caveats")
    assert "(minor)" in page.text("#report")


def test_a_killed_run_and_an_empty_selection(show):
    files = scenes.killed()
    page = show(*files, status=3)
    assert "incomplete" in page.text("#notes")
    assert "never ended" in page.hover(page.spot(0, "0.99 * view.duration", 0.75))
    assert page.hover(page.spot(0, "(trace.gaps[0].begin + trace.gaps[0].end) / 2", 0.2)) \
        .startswith("Not recorded")
    assert show("--from", "1h", *files, status=None).text("#facts").endswith(" 0 spans")


@AXES
def test_the_page_names_its_time_axis(show, flags, axis, begin):
    page = show(*flags, *write_ranks())
    assert page.text("#axis") == TEXTS[axis]
    assert page.read("trace.meta.origin + trace.begin.at(-1)") == begin


def test_spans_that_are_open_at_a_kill_last_until_the_death(show):
    page = show(*scenes.hung(20), status=3)
    lengths = page.read("trace.end.map((end, span) => end - trace.begin[span])")
    assert len(lengths) == 21 and sorted(lengths)[1] > 0.5e9
    assert page.window()[1] >= max(lengths)
    assert "never ended" in page.hover(page.spot(0, "0.99 * view.duration", 0.96))


@pytest.mark.parametrize("streams, tasks, words", [
    (4, 240_000, "it has every span"), (4, 510_000, "summed up"), (4200, 40, "streams to a row")])
def test_large_traces_are_summaries_that_say_so(show, streams, tasks, words):
    page = show(*scenes.record("crowd", streams, tasks))
    assert "This page is a summary" in page.text("#notes") and words in page.text("#notes")
    assert "summary" in page.stderr
    assert page.text("#facts").endswith(f" {streams * tasks:,} spans")
    assert page.read("display.usage.mean()") == pytest.approx(0.5, abs=0.01)
    page.find("#zoom-in").click()
    assert "potrf" in page.hover(page.spot(1, f"{tasks // 3 * 2000 + 400}", 0.5))
    assert "gemm" in page.hover(page.spot(1, f"{tasks // 3 * 4000 + 400}", 0.5))


def test_payloads_that_cannot_be_packed_fit(show):
    generator, trace = random.Random(1), Trace(buffer_size=1 << 16)
    kind = trace.type("fat", ";".join(f"f{i}{{char[200]}}" for i in range(100)), 20_000)
    stream = trace.stream()
    for i in range(1100):
        payload = base64.b64encode(generator.randbytes(15_000))
        stream.span(kind, 100 * i, 100 * i + 90, at_end=payload)
    page = show(trace.write("run-0.prof"))
    assert "This page is a summary" in page.text("#notes")
    assert page.read("display.usage.mean()") == pytest.approx(0.9, abs=0.01)


def test_many_ranks_and_long_names_fit(show):
    generator = random.Random(1)
    for rank in range(600):
        trace = Trace(rank)
        streams = [trace.stream(generator.randbytes(127).replace(b"\0", b"<")) for _ in range(8)]
        for i in range(16):
            name = generator.randbytes(63).replace(b"\0", b"<").replace(b":", b">")
            streams[i % 8].span(trace.type(name), 1000 * i, 1000 * i + 900)
        trace.write(f"run-{rank}.prof")
    page = show(*Path().glob("run-*.prof"))
    assert page.text("#facts") == "600 ranks · 4,800 streams · 9,600 spans"
    assert "elapsed" in page.text("#figures") and "Time by type" in page.text("#report")
    assert page.read("trace.meta.groups.at(-1).name").endswith("–599")
    assert page.read("display.usage.mean()") == pytest.approx(16 * 900 / (8 * 15_900), rel=0.02)
    page.mouse("mouseWheel", [50, page.spot(0, 0)[1] + 20], deltaX=0, deltaY=100_000)
    time.sleep(0.3)
    assert page.read("view.shows(view.order.at(-1))")


@needs_shared
def test_a_real_run_of_two_ranks(show):
    folder = SHARED / "traces/stencil"
    page = show("--dot", folder, *folder.glob("*.prof"))
    assert page.text("#facts").endswith("284 spans") and page.read("view.path.length") > 1
    assert 3e6 < page.window()[1] - page.window()[0] < 4e6 < 3e8 < page.read("view.duration")
    page.find("#search").send_keys("stencil_1D")
    assert page.text("#found") == "24 spans, 990 µs"
    backwards = "trace.links.some((link) => link.kind === 2 && link.enters < link.leaves)"
    assert not page.read(backwards)
    assert show("--no-align", *folder.glob("*.prof")).read(backwards)
