"""Damage to a trace in PaRSEC's format costs the damaged buffer, and is reported with its place."""

import gzip
import random
import struct
from pathlib import Path

import pytest
from harness import run
from pbt import Trace
from reading import busy_trace, dump

SIZE, PER_BUFFER, SPANS = 1024, 20, 300  # a buffer touches at most PER_BUFFER spans
NEXT, COUNT, EVENTS = 8, 16, 25


@pytest.fixture
def trace():
    trace = busy_trace(buffer_size=SIZE)
    trace.data = bytearray(trace.bytes())
    trace.buffers = trace.streams[0].buffers
    trace.dictionary, trace.stream_list = (
        struct.unpack_from("<q", trace.data, at)[0] for at in (184, 216))
    return trace


def read(data, status=3):
    Path("run-0.prof").write_bytes(data)
    return dump("run-0.prof", status=status, timeout=20)


def sound(items):
    """How many spans are just as they were written."""
    return sum(span["begin"] == 100 * span["id"] + span["taskpool"] + 1 == span["end"] - 50
               and span.get("at_end") == {"value": span["id"]} for span in items["span"])


def test_a_zeroed_buffer_costs_that_buffer(trace):
    at = trace.buffers[3]
    trace.data[at:at + SIZE] = bytes(SIZE)
    items = read(trace.data)
    assert f"run-0.prof, stream 0, offset {at}: " in items["stderr"]
    assert 2 * SPANS > sound(items) == len(items["span"]) >= 2 * SPANS - PER_BUFFER
    assert all(span["stream"] == span["taskpool"] for span in items["span"])
    assert [(gap["stream"], gap["cause"]) for gap in items["gap"]] == [(0, "damaged")]


def test_several_streams_are_mended(trace):
    for stream, index in ((0, 3), (1, 6), (0, 9)):
        at = trace.streams[stream].buffers[index]
        trace.data[at:at + SIZE] = bytes(SIZE)
    items = read(trace.data)
    assert sound(items) >= 2 * SPANS - 3 * PER_BUFFER
    assert all(span["stream"] == span["taskpool"] for span in items["span"])


def test_a_zeroed_range_inside_a_buffer(trace):
    at = trace.buffers[2] + 300
    trace.data[at:at + 200] = bytes(200)
    assert sound(read(trace.data)) >= 2 * SPANS - PER_BUFFER


@pytest.mark.parametrize("link, reason", [
    (lambda buffers: buffers[1], "loops"), (lambda buffers: buffers[4], "loops"),
    (lambda buffers: buffers[5] + 1, "link"), (lambda buffers: 2**62, "past the end"),
    (lambda buffers: -1, "ends early"), (lambda buffers: 0, "link")])
def test_a_bad_link_loses_nothing(trace, link, reason):
    struct.pack_into("<q", trace.data, trace.buffers[4] + NEXT, link(trace.buffers))
    items = read(trace.data)
    assert reason in items["stderr"]
    assert sound(items) == len(items["span"]) == 2 * SPANS


def test_huge_counts(trace):
    for at, layout in [(trace.buffers[2] + COUNT, "<q"), (180, "<i"), (192, "<i"), (212, "<i"),
                       (trace.stream_list + EVENTS + 8, "<q"),
                       (trace.stream_list + EVENTS + 152, "<i")]:
        data = bytearray(trace.data)
        struct.pack_into(layout, data, at, 2**31 - 1)
        assert sound(read(data)) == 2 * SPANS


def test_a_lost_list_of_streams(trace):
    items = read(trace.data[:trace.stream_list + 10])
    assert "list of streams is lost" in items["stderr"] and "cut short" in items["stderr"]
    assert sound(items) == 2 * SPANS


def test_a_lost_dictionary_fails(trace):
    assert "dictionary at offset" in read(trace.data[:trace.dictionary], status=1)["stderr"]


def test_cuts_anywhere(trace):
    ends = [*range(0, 260, 13), *range(trace.dictionary - 40, len(trace.data) - SIZE + 40, 41)]
    for end in ends:
        items = read(trace.data[:end], status=None)
        assert items["status"] in (1, 3) and "run-0.prof" in items["stderr"]
        assert sound(items) == len(items["span"])


def test_a_cut_gzip_file(trace):
    packed = gzip.compress(trace.data + random.Random(1).randbytes(50000))
    items = read(packed[:-1000])
    assert "gzip compression is cut short" in items["stderr"] and sound(items) == 2 * SPANS


def test_flipped_bits_cost_at_most_a_buffer(trace):
    pick = random.Random(1).randrange
    for _ in range(60):
        data = bytearray(trace.data)
        data[trace.buffers[pick(len(trace.buffers))] + pick(80)] ^= 1 << pick(8)
        items = read(data, status=None)
        assert items["status"] in (0, 3)
        assert all(span["begin"] <= span["end"] for span in items["span"])
        assert len(items["span"]) >= 2 * SPANS - PER_BUFFER
        assert len(items["span"]) == 2 * SPANS or items["stderr"]


@pytest.mark.parametrize("index", [5, 37])
def test_a_wild_time_spoils_one_span(trace, index):
    """Event 37 is the last of its buffer."""
    event = trace.buffers[0] + EVENTS + 24 * index + 4 * (index // 2)
    trace.data[event + 16 + 5] ^= 1
    assert sound(read(trace.data)) == 2 * SPANS - 1


def test_a_clock_that_steps_back():
    trace = Trace()
    work, stream = trace.type("work"), trace.stream()
    for begin, end in ((100, 200), (300, 150), (160, 400)):
        stream.span(work, begin, end)
    items = read(trace.bytes())
    assert [(s["begin"], s["end"]) for s in items["span"]] == [(100, 200), (300, 300), (300, 400)]
    assert "out of order" in items["stderr"]


def test_undefined_types_and_the_placeholder():
    trace = Trace()
    work, stream = trace.type("work"), trace.stream()
    stream.span(0, 1, 2)
    stream.begin(work, 3)
    for i in range(500):
        stream.begin(work + 1, 4 + i)
    stream.end(work, 600)
    items = read(trace.bytes())
    assert len(items["span"]) == 1
    assert [error["reason"] for error in items["error"]] == [
        "an event has the undefined type 2"] * 500
    assert len(items["stderr"].splitlines()) == 21 and "480 more problems" in items["stderr"]
    assert "errors 500" in run("dbpreader", "check", ".", status=3).stdout


def test_a_payload_past_the_limit():
    trace = Trace(buffer_size=1 << 17)
    stream = trace.stream()
    stream.span(trace.type("huge", "", 70000), 1, 2, at_begin=bytes(70000))
    stream.span(trace.type("work"), 3, 4)
    items = read(trace.bytes())
    assert "past the limits" in items["stderr"] and len(items["span"]) == 1
