"""Traces of our own format through the tools: killed, damaged, or on a disk that filled up."""

import gzip
import random
import shutil
import struct
import subprocess
from pathlib import Path

import numpy
import pytest

import native
from converted import convert, needs_prof2h5, rows
from harness import program, run
from reading import dump

TRACE, LIVE = Path("t-0.prof"), Path("t-0.prof.live")
SPANS = 1500


def settings(**parameters):
    chosen = {"filename": "t", "buffer_size": "32K", "live_dir": ".", **parameters}
    return {f"PARSEC_MCA_profile_{name}": value for name, value in chosen.items()}


def record(ending="finish", **parameters):
    run("steady_host", SPANS, ending, env=settings(**parameters), status=-9 * (ending == "kill"))
    return TRACE.read_bytes()


def steps(items):
    """The ids of the spans, which must all be as they were recorded."""
    found = [span for span in items["span"] if span["type"] == "step"]
    assert all(span["at_end"] == {"cube": span["id"] ** 3} for span in found)
    assert len({span["id"] for span in found}) == len(found)
    return sorted(span["id"] for span in found)


def read(data, status=3):
    Path("copy-0.prof").write_bytes(data)
    return dump("copy-0.prof", status=status)


def whole_steps(blocks):
    """The ids whose begin and end are both in these blocks."""
    seen = [r for b in blocks if b.kind == native.EVENTS for r in native.records(b) if r.type == 1]
    return sorted({r.id for r in seen if r.kind == 0} & {r.id for r in seen if r.kind == 1})


@pytest.mark.parametrize("compression", ["on", "off"])
def test_the_manual_is_enough_to_read_a_trace(compression):
    blocks = list(native.blocks(record(compression=compression)))
    assert any(block.codec for block in blocks) == (compression == "on")
    log = [meta for block in blocks if block.kind == native.META for meta in native.metas(block)]
    names = {numbers[0]: texts[0].decode() for kind, numbers, texts in log if kind == 3}
    ticks, nanoseconds = zip(*sorted({numbers[:2] for kind, numbers, _ in log if kind == 2}))
    start = log[0][1][3]
    assert log[-1][:2] == (11, (2 * SPANS + 2,) + (0,) * 7)
    ends = {
        (names[r.type], r.id): (numpy.interp(r.time - ticks[0], numpy.array(ticks) - ticks[0],
                                             numpy.array(nanoseconds) - start), r.words)
        for block in blocks if block.kind == native.EVENTS
        for r in native.records(block) if r.kind == 1
    }
    spans = dump(TRACE)["span"]
    assert len(spans) == len(ends) == SPANS + 1
    for span in spans:
        time, words = ends[span["type"], span["id"]]
        assert abs(span["end"] - time) <= 2 and words == list(span.get("at_end", {}).values())


@needs_prof2h5
def test_a_killed_run_converts_with_its_open_span():
    record("kill")
    message = run("prof2h5", "-o", "out.h5", TRACE, LIVE, status=3).stderr
    assert "did not finish" in message and "whole run, id 42" in message
    with convert(TRACE, status=3) as file:
        assert len(file["events"]) == SPANS and rows(file["nodes"], "complete") == [(0,)]
        assert (1, 42) in rows(file["errors"], "is_open_span", "id")


def test_recover_folds_the_two_files_into_one():
    record("kill")
    TRACE.write_bytes(TRACE.read_bytes() + b"\xb1PPBLK\xf0")  # as a kill inside a write leaves it
    before = dump(TRACE, status=3)
    assert steps(before) == list(range(SPANS))
    run("dbpreader", "recover", "--output", "copy-0.prof", TRACE, status=3)
    shutil.copy(LIVE, "kept")
    run("dbpreader", "recover", TRACE, status=3)
    assert not LIVE.exists() and TRACE.read_bytes() == Path("copy-0.prof").read_bytes()
    assert dump(TRACE, status=3)["span"] == before["span"]
    shutil.copy("kept", LIVE)  # as if recovery itself had been killed before its last step
    run("dbpreader", "recover", TRACE, status=3)
    assert dump(TRACE, status=3)["span"] == before["span"]


def test_recover_deletes_the_live_file_of_a_run_that_was_killed_after_its_end():
    data = record()
    record("kill")
    live = LIVE.read_bytes()
    TRACE.write_bytes(data)
    LIVE.write_bytes(live[:24] + data[16:24] + live[32:])  # with the finished run's nonce
    assert "whole" in run("dbpreader", "recover", TRACE).stdout
    assert not LIVE.exists() and TRACE.read_bytes() == data


def test_a_run_that_was_killed_as_it_started_is_not_called_damaged():
    TRACE.write_bytes(record()[:40])
    assert "did not finish" in run("dbpreader", "check", TRACE, status=1).stderr


def test_without_the_live_file_whole_blocks_are_read():
    data = record("kill", buffer_size="8K")
    LIVE.unlink()
    items = dump(TRACE, status=3)
    assert "t-0.prof.live" in items["stderr"]
    assert SPANS / 2 < len(steps(items)) < SPANS
    assert "missing" in run("dbpreader", "recover", TRACE, status=3).stderr
    assert TRACE.read_bytes() == data


def test_a_compressed_trace_finds_its_live_file():
    Path("t-0.prof.gz").write_bytes(gzip.compress(record("kill")))
    TRACE.unlink()
    assert steps(dump("t-0.prof.gz", status=3)) == list(range(SPANS))


def test_a_damaged_live_file_is_survived():
    record("kill")
    live, dice = LIVE.read_bytes(), random.Random(1)
    places = [i for i in range(0, len(live), 8) if any(live[i : i + 8])]
    for _ in range(60):
        at = dice.choice(places[:40] if dice.random() < 0.3 else places)
        word = dice.choice([b"", bytes(8), b"\xff" * 8, dice.randbytes(8)])
        LIVE.write_bytes(live[:at] + (word and word + live[at + 8 :]))
        assert "did not finish" in run("dbpreader", "check", TRACE, status=3).stderr


def test_a_cut_anywhere_keeps_the_whole_blocks():
    data = record()
    blocks = list(native.blocks(data))
    edges = [block.end + shift for block in blocks[:3] + blocks[-4:] for shift in (-1, 0, 9)]
    for cut in [0, 3, 39, 40, 130] + edges + random.Random(1).sample(range(len(data)), 25):
        if cut < len(data):
            items = read(data[:cut], status=1 if cut < blocks[0].end else 3)
            assert "copy-0.prof" in items["stderr"]
            assert steps(items) == whole_steps(block for block in blocks if block.end <= cut)


def test_a_flipped_bit_costs_its_block_alone():
    data, dice = record(), random.Random(1)
    blocks = list(native.blocks(data))
    for hit in blocks:
        body = hit.offset + native.HEADER
        for at in (dice.randrange(hit.offset, body), dice.randrange(body, hit.end)):
            items = read(data[:at] + bytes([data[at] ^ 1 << dice.randrange(8)]) + data[at + 1 :])
            assert hit.offset in [error["offset"] for error in items["error"]]
            assert steps(items) == whole_steps(block for block in blocks if block is not hit)
            assert sum(gap["count"] for gap in items["gap"]) == hit.events


@pytest.mark.parametrize("filler", [bytes(3000), b"", bytes(5000)])
@pytest.mark.parametrize("place", [0, 0.5])
def test_a_range_that_is_zeroed_cut_out_or_stretched(place, filler):
    data = record(compression="off")
    start = int(place * max(b.end for b in native.blocks(data) if b.kind == native.EVENTS))
    spared = [b for b in native.blocks(data) if b.end <= start or b.offset >= start + 3000]
    assert steps(read(data[:start] + filler + data[start + 3000 :])) == whole_steps(spared)


def rewrite(data, change):
    """Replaces each block with the list that `change` gives, and numbers them again."""
    blocks = [new for block in native.blocks(data) for new in change(block)]
    return data[: native.PREAMBLE] + b"".join(
        native.encode(block._replace(sequence=i)) for i, block in enumerate(blocks))


def test_a_newer_version_is_named_beside_ours():
    data = record()
    message = read(data[:8] + struct.pack("<I", 7) + data[12:], status=1)["stderr"]
    assert "version 7" in message and "version 1" in message


def test_unknown_kinds_of_block_are_skipped():
    data = rewrite(record(), lambda block: [block, block._replace(kind=99)])
    assert steps(read(data, status=0)) == list(range(SPANS))


def test_a_gap_of_an_unknown_cause_is_kept():
    shape, columns = bytes([13, 0, 99, 0, 2, 0]), bytes([0, 0, 0, 2 * 5])
    data = record()
    last = [block for block in native.blocks(data) if block.kind == native.EVENTS][-1]
    gap = last._replace(first=last.first + last.events, events=0, records=1,
                        body=b"\1" + shape + b"\0\0" + columns)
    items = read(rewrite(data, lambda block: [block, gap] if block == last else [block]))
    assert ("unknown", 5) in [(gap["cause"], gap["count"]) for gap in items["gap"]]


def test_an_event_of_an_undefined_type_is_an_error():
    definition = struct.pack("<HBBq", 3, 2, 3, 2)
    data = rewrite(record(), lambda block: [
        block._replace(body=block.body.replace(definition, b"\x63" + definition[1:]))])
    items = read(data, status=None)
    assert steps(items) == list(range(SPANS))
    assert ["defined" in error["reason"] for error in items["error"]] == [True, True]


@pytest.mark.parametrize("field", ["records", "events", "first", "stream", "lost", "min_time"])
def test_huge_numbers_in_a_sound_header(field):
    data = record()
    target = [block for block in native.blocks(data) if block.kind == native.EVENTS][2]
    huge = 2**32 - 1 if field in ("records", "events", "stream") else 2**64 - 1
    items = read(rewrite(data, lambda block: [
        block._replace(**{field: huge}) if block == target else block]), status=None)
    assert items["status"] in (0, 3) and len(steps(items)) >= SPANS / 2


def test_two_traces_in_one_file_give_the_first():
    assert steps(read(record() + record())) == list(range(SPANS))


@pytest.mark.parametrize("size", ["4K", "64K", "128K", "400K"])
def test_a_full_disk(size):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("no mount namespace can be made here")
    Path("disk").mkdir()
    script = f'mount -t tmpfs -o size={size} none disk && cd disk && "$0" 400000 finish && cp * ..'
    result = run("unshare", "-rm", "sh", "-c", script, program("steady_host"),
                 env=settings(live_dir="auto", compression="off", max_size="none"))
    status, written, dropped = map(int, result.stdout.split())
    assert (status, written + dropped) == (-28, 800002) and dropped > 0
    assert len(result.stderr.splitlines()) == 1 and "No space left" in result.stderr
    items = dump(TRACE, status=3)
    assert "No space left" in items["stderr"] and not LIVE.exists()
    assert sum(gap["count"] for gap in items["gap"]) == dropped
    assert len(steps(items)) >= len(items["span"]) - 1
    assert 2 * len(items["span"]) + sum("id" in error for error in items["error"]) == written
