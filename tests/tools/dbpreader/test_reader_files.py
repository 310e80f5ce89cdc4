"""Finding the files of a run, their ordinary variations, and dbpreader's command line."""

import gzip
import os
import resource
import shutil
from pathlib import Path

import pytest
from harness import run
from pbt import Trace
from reading import busy_trace, dump, peak_mb


def write_run(ranks, name="run", **options):
    return [busy_trace(rank, spans=3, **options).write(f"{name}-{rank}.prof") for rank in ranks]


def failure(*args):
    return run("dbpreader", "check", *args, status=1).stderr


def test_two_runs_are_refused():
    write_run([0], "a", label="first")
    write_run([1], "b", label="second")
    assert "a-0.prof and b-1.prof are from different runs" in failure("a-0.prof", "b-1.prof")


def test_one_label_under_two_names_gets_a_note():
    assert dump(*write_run([0, 1], "a"))["stderr"] == ""
    note = dump("a-0.prof", *write_run([1], "b"))["stderr"]
    assert "a-0.prof and b-1.prof are named differently" in note


def test_a_rank_twice_is_refused():
    shutil.copy(write_run([0, 1])[1], "copy-1.prof")
    assert "run-1.prof and run-1.prof are both rank 1" in failure(*write_run([0, 1, 1]))
    message = failure(".")
    assert "copy-1.prof" in message and "run-" in message


def test_release_3_labels_end_in_a_process_id():
    files = write_run([0], label="app_101") + write_run([1], label="app_102")
    assert {span["rank"] for span in dump(*files)["span"]} == {0, 1}
    assert "different runs" in failure(files[0], *write_run([1], "other", label="app_7"))


def test_missing_ranks_are_reported():
    files = write_run([0, 1, 3, 7])
    items = dump(*files, status=3)
    assert "ranks 2,4-6 are missing" in items["stderr"]
    assert "ranks 2,4-6 are missing" in items["error"][0]["reason"]
    assert len(items["span"]) == 24
    assert len(dump(*files, "--ranks", "0,3")["span"]) == 12


def test_a_rank_without_events_is_whole():
    assert len(dump(*write_run([0]), Trace(1).write("run-1.prof"))["span"]) == 6


def test_gzip_in_one_member_or_several():
    data = busy_trace().bytes()
    Path("run-0.prof").write_bytes(data)
    Path("one-0.prof.gz").write_bytes(gzip.compress(data))
    Path("two").write_bytes(gzip.compress(data[:5000]) + gzip.compress(data[5000:]))
    assert dump("one-0.prof.gz") == dump("two") == dump("run-0.prof")
    assert "--spill-dir" in failure("two", "--spill-dir", "absent")


def test_the_other_byte_order():
    def read(order):
        trace = Trace(order=order)
        fields = "a{int16_t};t{char[6]};d{double};f{float};##pad{int};w{int128_t}"
        wide = (-2**100).to_bytes(16, "big" if order == ">" else "little", signed=True)
        payload = trace.pack("h6sdf12x", -2, b"abc", 0.1, 1.5) + wide
        trace.stream().span(trace.type("all", fields, 48), 2**40, 18 * 10**17, 2**63, 7, payload)
        return dump(trace.write("run-0.prof"))

    assert read(">") == read("<")
    assert read(">")["span"][0]["at_begin"] == dict(a=-2, t="abc", d=0.1, f=1.5, w=-2**100)


def test_packed_and_malformed_fields():
    trace = Trace()
    stream = trace.stream()
    stream.span(trace.type("dtd", "a{int8_t};b{int64_t}", 9), 1, 2, at_end=trace.pack("bq", 1, 2))
    stream.span(trace.type("bad", "a{int};b{what}", 8), 3, 4, at_end=trace.pack("ii", 3, 4))
    items = dump(trace.write("run-0.prof"))
    assert [span["at_end"] for span in items["span"]] == [{"a": 1, "b": 2}, {"a": 3}]
    assert 'unknown type "what"' in items["stderr"]


def test_one_name_with_other_fields_is_two_types():
    for rank, fields in enumerate(["a{int}", "b{int}", "a{int}"]):
        trace = Trace(rank)
        for filler in range(rank):
            trace.type(f"filler {filler}")
        trace.stream().span(trace.type("work", fields, 4), 1, 2, at_end=bytes(4))
        trace.write(f"run-{rank}.prof")
    lines = run("dbpreader", "info", "-a", ".").stdout.splitlines()
    assert [(line.split()[0], line.split()[-1]) for line in lines if " work " in line] == [
        ("2", "a{int}"), ("1", "b{int}")]


def test_a_glob_may_catch_more_than_traces():
    write_run([0])
    busy_trace(1, spans=3).write("run-1.prof-a1B2c3")
    busy_trace(0, spans=1).write("run-0.prof.old-1")
    for name in ("run-0.prof.live", "run-0.prof.old-1.live", "run-0.dot"):
        Path(name).write_text("other bytes")
    Path("run-0.prof.h5").write_bytes(b"\x89HDF\r\n")
    items = dump(*sorted(os.listdir()))
    assert len(items["span"]) == 12
    assert items["stderr"].count("passing over") == 4
    assert dump(".")["span"] == items["span"]
    assert len(dump("run-0.prof.old-1")["span"]) == 2
    assert "no trace" in failure("run-0.prof.live")


def test_odd_names_stay_text():
    name = 'a b/"c"\\ \u4efb\u52a1\033[2J\n'
    trace = Trace(label=name)
    trace.information = [(name, name)]
    trace.stream(name, [(name, name)]).span(trace.type(name), 1, 2)
    trace.streams[0].span(trace.type(b"\xff"), 3, 4)
    os.mkdir("my \u0434\u0438\u0440")
    path = trace.write("my \u0434\u0438\u0440/a [b]*-0.prof")
    assert [span["type"] for span in dump(path)["span"]] == [name, "\ufffd"]
    for command in (["dump"], ["info", "-a"]):
        text = run("dbpreader", *command, "my \u0434\u0438\u0440").stdout
        assert "\u4efb\u52a1\\x1B[2J\\n" in text and "\033" not in text


@pytest.mark.parametrize("length", [0, *range(465, 480), 2000])
def test_information_spans_buffers_and_is_oldest_first(length):
    trace = Trace(buffer_size=512)
    trace.information = [("k", "1"), ("hostname", "here"), ("k", "2"), ("long", "x" * length)]
    lines = run("dbpreader", "info", "-a", trace.write("run-0.prof")).stdout.splitlines()
    assert lines[1:5] == ["rank 0: run-0.prof, on here", "  k = 1", "  hostname = here", "  k = 2"]
    assert lines[5].startswith("  long = " + "x" * min(length, 90))


def test_4096_ranks_with_few_descriptors_and_little_memory():
    for rank in range(4096):
        trace = busy_trace(rank, spans=2, buffer_size=512)
        trace.information.append(("HWLOC-XML", "x" * 2000))
        trace.write(f"run-{rank}.prof")

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))

    assert "ranks 4096, spans 16384," in run("dbpreader", "check", ".", preexec_fn=limit).stdout
    assert peak_mb("check", ".") - peak_mb("check", "run-0.prof") < 32


def test_what_is_no_trace():
    write_run([0])
    os.mkdir("empty")
    os.mkfifo("pipe")
    Path("notes.txt").write_text("some words\n" * 100)
    Path("run-1.prof.xz").write_bytes(b"\xfd7zXZ\0")
    for path, reason in [("empty", "no .prof files"), ("absent", "No such file"),
                         ("pipe", "not a regular file"), ("notes.txt", "not a trace"),
                         ("run-1.prof.xz", "xz -d")]:
        message = failure("run-0.prof", path)
        assert f"{path}: " in message and reason in message


def test_an_unreadable_rank_costs_that_rank():
    write_run([0])
    Path("run-1.prof").touch()
    busy_trace(2).write("run-2.prof", finished=False)
    assert "run-1.prof: the file is empty" in failure("run-1.prof")
    assert "run-2.prof: the run did not finish" in failure("run-2.prof")
    write_run([3])
    items = dump(".", status=3)
    assert len(items["span"]) == 12 and len(items["error"]) == 2
    assert len(dump(".", "--ranks", "0")["span"]) == 6


@pytest.mark.parametrize("words", [
    "", "frobnicate x", "dump", "dump --nope x", "dump --from 3 x", "dump --from 2s --to 1s x",
    "dump --ranks 3-1 x", "dump -a x", "recover", "recover --align x", "info -o y x"])
def test_bad_usage(words):
    assert "--help" in run("dbpreader", *words.split(), status=2).stderr


def test_one_of_a_thing_is_singular():
    for rank in range(9):
        trace = Trace(rank)
        for _ in range(17 if rank == 0 else 0):
            trace.stream().begin(trace.type("work"), 1)
        trace.write(f"run-{rank}.prof")
    listing = run("dbpreader", "info", ".").stdout
    assert all(text in listing for text in ("1 event from", "1 more stream (", "1 more rank ("))
    for rank in range(9, 30):
        Path(f"run-{rank}.prof").touch()
    assert "1 more problem turned up" in dump(".", status=3)["stderr"]


def test_help():
    assert "Examples:" in run("dbpreader", "dump", "--help").stdout
