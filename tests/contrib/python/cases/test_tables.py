"""The package's DataFrames. ../test_python.py makes the files, in the current folder."""

import shutil
import tracemalloc
from pathlib import Path
from unittest import TestCase

import h5py
import pandas as pd
import parsec_prof
from parsec_prof import load


def values(column):
    return [None if value is pd.NA else value for value in column]


class Report(TestCase):
    def test_the_tables_are_frames_of_the_whole_run(self):
        report = load("report.h5", types="potrf").report
        assert report["types"].set_index("name")["count"]["gemm"] == 3
        assert report["types"].set_index("name")["running_ns"].isna()["transfer"]
        streams = report["streams"]
        assert len(streams[streams.is_worker]) == report["summary"].workers_count.item() > 0
        path = report["critical_path"]
        assert (path.end - path.begin).sum() == report["summary"].critical_path_ns.item() > 0

    def test_a_file_without_one_says_how_to_get_it(self):
        with self.assertRaisesRegex(ValueError, "--with-report"):
            load("story.h5").report


class Story(TestCase):
    def setUp(self):
        self.run_ = load(Path("story.h5"))
        self.zero = self.run_.window[0]

    def test_names_payloads_and_counters_are_joined(self):
        events = self.run_.events
        first = events.head(4)
        assert len(events) == 8 and self.run_.complete
        assert values(first["name"]) == ["potrf", "inner", "gemm", "gemm"]
        assert values(first["role"]) == ["task", "region", "task", "task"]
        assert values(first["duration"]) == [100_000, 40_000, 200_000, 80_000]
        assert values(first["k"]) == [8, None, -1, -2]
        assert values(first["k_start"]) == [7, None, None, None]
        assert (events.at[0, "label"], events.at[0, "label_start"]) == ("after", "before")
        assert values(first["big"]) == [None, None, 2**64 - 2, 2**64 - 3]
        assert values(first["cycles"]) == [5000, None, 30000, None]
        assert values(first["misses"]) == [None, None, 0, None]
        assert "k" not in load("story.h5", payloads=False).events

    def test_the_other_tables(self):
        run = self.run_
        assert run.marks[["name", "text"]].values.tolist() == [["note", "halfway"]]
        assert run.samples[["name", "value"]].values.tolist() == [["queue", 3], ["queue", 1.5]]
        assert values(run.streams["description"][:3]) == ["worker 0", "worker 1", "network"]
        (message,) = run.links[run.links["kind"] == "message"].to_dict("records")
        assert (message["bytes"], message["to_name"]) == (4096, "transfer")
        assert run.events.at[message["to"], "node_id"] == 1
        assert len(run.links) == 5 and len(run.gaps) == len(run.errors) == len(run.ready) == 0
        assert {0, 1} == set(run.information["node_id"]) and "dataset" not in run.information

    def test_a_window_keeps_what_overlaps_it(self):
        part = load("story.h5", start=self.zero + 260_000, stop=f"{self.zero + 310_000}ns")
        assert values(part.events["name"]) == ["gemm", "transfer", "transfer"]
        assert values(part.events.index) == [2, 4, 6] and part.events.at[2, "cycles"] == 30000
        assert len(part.marks) == len(part.samples) == 0 and len(part.links) == 3
        assert len(part.select(stop="1h", ranks=1).events) == 1
        assert len(load("story.h5", start="1h").events) == 0

    def test_types_and_ranks(self):
        assert values(load("story.h5", types="g*").events["id"]) == [1, 2, 3]
        assert "label" not in load("story.h5", types=["gemm", "inner"]).events
        assert values(self.run_.select(types="gemm").select(ranks=[1]).events["k"]) == [-3]

    def test_utilisation(self):
        shares = parsec_prof.utilisation(self.run_, bins=5)
        assert list(shares) == ["gemm", "potrf"] and shares.index[1] == self.zero + 100_000
        assert (3 * shares).round(9).values.T.tolist() == [[0, 1.8, 1, 0, 1], [1, 0, 0, 0, 0]]

    def test_utilisation_is_the_reports(self):
        """The page's test of this name has the report's figure: 600 us in tasks, on 2 workers."""
        shares = parsec_prof.utilisation(load("nested.h5"), bins=12)
        assert (2 * shares).round(9).to_dict("list") == {
            "task": [0, 0, 1, 0, 0, 0, 0, 1, 1, 0, 1, 1], "inner": [0, 0, 0, 0, 1] + [0] * 7}


class OddInput(TestCase):
    def test_no_value_is_rounded_and_no_column_is_replaced(self):
        events = load("odd.h5").events
        assert values(events["huge"]) == [-2**100, None, None]
        assert values(events["n"]) == [-2**62 - 1, 2**64 - 1, None]
        assert (values(events["id"]), values(events["id_2"])) == ([9, 0, 0], [5, -3, None])
        assert (events.at[0, "a/b"], events.at[1, "name"], events.at[1, "name_2"]) == \
            (0.5, "other", "nan")

    def test_a_killed_run(self):
        run = load("killed.h5")
        running = run.errors[run.errors["is_open_span"] == 1]
        assert not run.complete and running[["name", "k"]].values.tolist() == [["gemm", 42]]
        assert "pause" in run.gaps.at[0, "cause"]
        assert run.open_spans[["name", "k", "is_cut_short"]].values.tolist() == [["gemm", 42, 1]]

    def test_a_hung_span_lasts_until_the_death(self):
        run = load("hung.h5")
        (span,) = run.open_spans.itertuples()
        assert span.name == "gemm" and span.duration == span.end - span.begin > 0.5e9
        assert span.end == run.nodes.at[0, "end"]
        assert len(run.select(start=span.end).open_spans) == 1
        for selection in (dict(start=span.end + 1), dict(stop=span.begin - 1), dict(types="potrf")):
            assert run.select(**selection).open_spans.empty
        assert load("story.h5").open_spans.empty

    def test_the_time_axis(self):
        assert load("story.h5").select(ranks=1).time_axis == "shared"

    def test_mistakes_are_explained(self):
        Path("text.h5").write_text("no tables")
        h5py.File("foreign.h5", "w").close()
        with h5py.File(shutil.copy("odd.h5", "newer.h5"), "a") as file:
            file.attrs["layout_version"] = 2
        for message, path, options in [
                ("prof2h5", "text.h5", {}), ("ptt-version", "foreign.h5", {}),
                ("version 2.*version 1", "newer.h5", {}), ("'gemm'", "story.h5", {"types": "gem"}),
                ("is text", "story.h5", {"ranks": "01"}),
                ("no rank 2", "story.h5", {"ranks": [0, 2]}),
                ("1.5s", "story.h5", {"stop": "soon"}),
                ("write '0.5s'", "story.h5", {"stop": 0.5}),
                ("before", "story.h5", {"start": "2s", "stop": "1s"})]:
            self.assertRaisesRegex(ValueError, message, load, path, **options)
        self.assertRaises(FileNotFoundError, load, "absent.h5")


class Large(TestCase):
    def test_a_window_does_not_load_the_rest(self):
        with h5py.File("crowd.h5") as file:
            late = int(file["events"][-1000]["begin"])
            size = len(file["events"]) * file["events"].dtype.itemsize
        tracemalloc.start()
        events = load("crowd.h5", start=late).events
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert len(events) == 1000 and values(events["k"])[-1] == 399_999 and peak < size / 4
