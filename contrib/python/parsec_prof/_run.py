"""A converted run, whose tables are read when they are first used."""

from __future__ import annotations

import dataclasses
import os
from functools import cached_property
from typing import Iterable, Optional, Union

import h5py
import numpy as np
import pandas as pd

from . import _joins as joins
from . import _tables as tables
from ._selection import Selection, Time, find_ranks, find_types, nanoseconds, numbers

LINK_KINDS = ["dependency", "spawn", "message"]


def load(path: Union[str, os.PathLike[str]], *, start: Optional[Time] = None,
         stop: Optional[Time] = None, types: Union[str, Iterable[str], None] = None,
         ranks: Union[int, Iterable[int], None] = None,
         taskpools: Union[int, Iterable[int], None] = None, payloads: bool = True) -> Run:
    """Opens a file that prof2h5 wrote.

    `start` and `stop` are nanoseconds, or text such as "1.5s"; spans that overlap the window are
    kept whole. `types` are names or globs. With `taskpools`, what belongs to none is left out.
    Without `payloads`, no field or counter is joined.
    """
    run = Run(os.path.abspath(path), Selection(), payloads)
    return run.select(start=start, stop=stop, types=types, ranks=ranks, taskpools=taskpools)


class Run:
    """The selected part of a run, as DataFrames. Times are int64 nanoseconds.

    Get one from load() or select(): the constructor is not part of the interface.
    """

    def __init__(self, path: str, selection: Selection, payloads: bool) -> None:
        self.path = path
        """The file, by its absolute path."""
        self._selection = selection
        self._payloads = payloads
        self.types: pd.DataFrame = self._read("event_types", Selection()).set_index("type")
        """Every type of the run by its number, whatever is selected."""

    def __repr__(self) -> str:
        return f"<Run {self.path}: {len(self.nodes)} ranks, {len(self.types)} types>"

    def select(self, *, start: Optional[Time] = None, stop: Optional[Time] = None,
               types: Union[str, Iterable[str], None] = None,
               ranks: Union[int, Iterable[int], None] = None,
               taskpools: Union[int, Iterable[int], None] = None) -> Run:
        """A narrower part of this run. The arguments are those of load()."""
        old = self._selection
        starts = [time for time in (old.start, nanoseconds(start)) if time is not None]
        stops = [time for time in (old.stop, nanoseconds(stop)) if time is not None]
        if starts and stops and min(stops) < max(starts):
            raise ValueError(f"the window stops at {min(stops)} ns, before it starts")
        new = dataclasses.replace(old, start=max(starts, default=None),
                                  stop=min(stops, default=None))
        if types is not None:
            found = find_types(types, list(self.types["name"]))
            new = dataclasses.replace(new, types=found if old.types is None else found & old.types)
        if ranks is not None:
            new = dataclasses.replace(new, ranks=find_ranks(ranks, self.nodes["node_id"]))
        if taskpools is not None:
            found = numbers(taskpools, "taskpool")
            new = dataclasses.replace(
                new, taskpools=found if old.taskpools is None else found & old.taskpools)
        return Run(self.path, new, self._payloads)

    @property
    def window(self) -> tuple[int, int]:
        """The selected window, or where it is open, the first begin and the last end."""
        return self._window_of(self.events)

    def _window_of(self, spans: pd.DataFrame) -> tuple[int, int]:
        begin, end = (spans["begin"].min(), spans["end"].max()) if len(spans) else (0, 0)
        start, stop = self._selection.start, self._selection.stop
        first = int(begin if start is None else start)
        return first, max(first, int(end if stop is None else stop))

    @property
    def complete(self) -> bool:
        """False if a selected rank was killed, or its trace is damaged."""
        return bool(self.nodes["complete"].all())

    @cached_property
    def time_axis(self) -> str:
        """How the ranks' times relate: "shared", "aligned", "per_rank" and so on.

        Files of release 1.0.0 do not say, and give "unknown".
        """
        with tables.open_file(self.path) as file:
            return tables.text(file.attrs.get("time_axis", "unknown"))

    @cached_property
    def events(self) -> pd.DataFrame:
        """A row per span, with its type's name and role, its duration, payload and counters."""
        with tables.open_file(self.path) as file:
            ranges = self._selection.event_ranges(file["events"], self.nodes["node_id"])
            events = tables.frame(*tables.read_rows(file["events"], self._selection.keeps, ranges),
                                  index="event")
            events.insert(events.columns.get_loc("end") + 1, "duration", events.end - events.begin)
            return self._join(file, self._named(events), "infos")

    @cached_property
    def marks(self) -> pd.DataFrame:
        """A row per instant, with its payload."""
        return self._read_with_payloads("marks", "mark", self._selection)

    @cached_property
    def errors(self) -> pd.DataFrame:
        """Unpaired events and damage, at any time. After a kill, the tasks that were running."""
        timeless = dataclasses.replace(self._selection, start=None, stop=None)
        return self._read_with_payloads("errors", "error", timeless)

    @cached_property
    def open_spans(self) -> pd.DataFrame:
        """A row per span that never ended. After a kill, its `end` is when its process died."""
        start = self._selection.start
        errors = self._read("errors", dataclasses.replace(self._selection, start=None), "error")
        spans = errors[errors["is_open_span"] == 1].rename(columns={"time": "begin"})
        if "end" not in spans:  # Release 1.0.0 wrote none, so the rank's last event has to do.
            ranks = spans["node_id"]
            spans["end"] = ranks.map(self.streams.groupby("node_id")["end"].max()).astype("int64")
            complete = ranks.map(self.nodes.set_index("node_id")["complete"])
            spans["is_cut_short"] = (complete == 0).astype("uint8")
        spans["duration"] = spans["end"] - spans["begin"]
        if start is not None:
            spans = spans[spans["end"] >= start]
        spans = spans[["node_id", "stream_id", "taskpool_id", "type", "begin", "end", "duration",
                       "flags", "id", "is_cut_short"]].copy()
        with tables.open_file(self.path) as file:
            return self._join(file, self._named(spans), "error_infos")

    @cached_property
    def samples(self) -> pd.DataFrame:
        """A row per sampled value of a counter."""
        return self._named(self._read("samples", self._selection))

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """When events were paused or dropped."""
        return self._named(self._read("gaps", self._selection))

    @cached_property
    def ready(self) -> pd.DataFrame:
        """When tasks became ready to run."""
        return self._named(self._read("ready", self._selection))

    @cached_property
    def links(self) -> pd.DataFrame:
        """The links that touch a selected span. `from` and `to` are labels in `events`, or -1."""
        def touches(rows: tables.Array) -> tables.Array:
            chosen = self.events.index.to_numpy()
            return tables.among(rows["from"], chosen) | tables.among(rows["to"], chosen)

        with tables.open_file(self.path) as file:
            everything = self._selection == Selection()
            links = tables.frame(*tables.read_rows(file["links"], None if everything else touches))
        links["kind"] = pd.Categorical(links["kind"].map(dict(enumerate(LINK_KINDS))), LINK_KINDS)
        for end in ("from", "to"):
            links[f"{end}_name"] = self._of_types("name", links[f"{end}_type"])
        return links

    @cached_property
    def nodes(self) -> pd.DataFrame:
        """A row per selected rank."""
        return self._read("nodes", Selection(ranks=self._selection.ranks))

    @cached_property
    def streams(self) -> pd.DataFrame:
        """A row per stream of the selected ranks."""
        return self._read("streams", Selection(ranks=self._selection.ranks))

    @cached_property
    def information(self) -> pd.DataFrame:
        """Keys and values of ranks and streams, long values included."""
        table = self._read("information", Selection(ranks=self._selection.ranks))
        with tables.open_file(self.path) as file:
            long = {path: tables.text(file[path][()]) for path in set(table["dataset"]) if path}
        table["value"] = [long.get(path, value)
                          for path, value in zip(table["dataset"], table["value"])]
        return table.drop(columns="dataset")

    @cached_property
    def report(self) -> dict[str, pd.DataFrame]:
        """The report's tables by name. They describe the whole file, whatever is selected."""
        with tables.open_file(self.path) as file:
            if "report" not in file:
                raise ValueError(f"{self.path} has no report; convert with `prof2h5 --with-report`")
            frames = {name: tables.frame(*tables.read_rows(table))
                      for name, table in file["report"].items()}
        # The report's only columns of one byte are its truth values.
        return {name: frame.astype(dict.fromkeys(frame.select_dtypes("uint8"), bool))
                for name, frame in frames.items()}

    def _read(self, name: str, selection: Selection, index: Optional[str] = None) -> pd.DataFrame:
        with tables.open_file(self.path) as file:
            return tables.frame(*tables.read_rows(file[name], selection.keeps), index=index)

    def _read_with_payloads(self, name: str, index: str, selection: Selection) -> pd.DataFrame:
        table = self._named(self._read(name, selection, index))
        with tables.open_file(self.path) as file:
            return self._join(file, table, f"{index}_infos")

    def _of_types(self, column: str, numbers: pd.Series) -> pd.Categorical:
        """Only what occurs is a category, so that grouping by it gives no empty rows."""
        codes, values = pd.factorize(self.types[column])
        named = pd.Categorical.from_codes(np.append(codes, -1)[numbers.to_numpy()], values)
        return named.remove_unused_categories()

    def _named(self, table: pd.DataFrame) -> pd.DataFrame:
        for offset, column in enumerate(("name", "role"), table.columns.get_loc("type") + 1):
            table.insert(offset, column, self._of_types(column, table["type"]))
        return table

    def _join(self, file: h5py.File, table: pd.DataFrame, path_column: str) -> pd.DataFrame:
        if not self._payloads:
            return table
        members = table.index.to_numpy()
        present = self.types[self.types.index.isin(table["type"].unique())]
        payloads = [list(joins.payload_pieces(file, path, fields, members))
                    for path, fields in zip(present[path_column], present["fields"]) if path]
        counters = list(joins.counter_pieces(file, members)) if path_column == "infos" else []
        return joins.join(table, counters, payloads)
