"""The part of a run that is read: a time window, types, ranks and taskpools."""

from __future__ import annotations

import difflib
import fnmatch
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Iterable, Optional, Sequence, Union

import h5py
import numpy as np

from ._tables import Array, count_before

Time = Union[int, float, str]
UNITS = {"ns": 1, "us": 10**3, "µs": 10**3, "ms": 10**6, "s": 10**9, "min": 60 * 10**9,
         "h": 3600 * 10**9}


def nanoseconds(time: Optional[Time]) -> Optional[int]:
    if time is None:
        return None
    if not isinstance(time, str):
        if abs(time) < 1000 and time != int(time):
            raise ValueError(f"{time} would be nanoseconds: for seconds, write '{time}s'")
        return int(time)
    match = re.fullmatch(r"\s*(-?\d*\.?\d+)\s*(\w+)\s*", time)
    if not match or match[2] not in UNITS:
        raise ValueError(f"{time!r} is not a time: give nanoseconds, or text such as '1.5s'")
    return round(Fraction(match[1]) * UNITS[match[2]])


def find_types(patterns: Union[str, Iterable[str]], names: Sequence[str]) -> frozenset[int]:
    """The numbers of the types that names or globs mean. Each pattern must mean at least one."""
    found: set[int] = set()
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        matches = {number for number, name in enumerate(names)
                   if name == pattern or fnmatch.fnmatchcase(name, pattern)}
        if not matches:
            close = difflib.get_close_matches(pattern, names, cutoff=0.3) or names[:10]
            raise ValueError(f"no type matches {pattern!r}; the run has {list(close)}")
        found |= matches
    return frozenset(found)


def numbers(given: Union[int, Iterable[int]], noun: str) -> frozenset[int]:
    if isinstance(given, (str, bytes)):  # "12" would be 1 and 2
        raise ValueError(f"{given!r} is text: give a {noun}, or a list or range of them")
    return frozenset(map(int, given)) if isinstance(given, Iterable) else frozenset([int(given)])


def find_ranks(ranks: Union[int, Iterable[int]], present: Iterable[int]) -> frozenset[int]:
    wanted = numbers(ranks, "rank")
    missing = wanted.difference(present)
    if missing:
        raise ValueError(f"the run has no rank {min(missing)}")
    return wanted


@dataclass(frozen=True)
class Selection:
    """None keeps all. What overlaps the window is kept whole."""

    start: Optional[int] = None
    stop: Optional[int] = None
    types: Optional[frozenset[int]] = None
    ranks: Optional[frozenset[int]] = None
    taskpools: Optional[frozenset[int]] = None

    def keeps(self, rows: Array) -> Array:
        """Tests rows by the columns that they have. A rank or type of -1 stands for all."""
        columns = rows.dtype.names or ()
        kept = np.ones(len(rows), bool)
        for column, wanted in (("node_id", self.ranks), ("type", self.types)):
            if wanted is not None and column in columns:
                kept &= np.isin(rows[column], [-1, *wanted])
        if self.taskpools is not None and "taskpool_id" in columns:
            is_damage = rows["type"] == -1
            kept &= np.isin(rows["taskpool_id"], list(self.taskpools)) | is_damage
        begin, end = ("time", "time") if "time" in columns else ("begin", "end")
        if self.start is not None and end in columns:
            kept &= rows[end] >= self.start
        if self.stop is not None and begin in columns:
            kept &= rows[begin] <= self.stop
        return kept

    def event_ranges(self, events: h5py.Dataset, ranks: Iterable[int]) -> list[range]:
        """The rows that can hold a selected span. One that began long ago may still be open."""
        if self.ranks is None and self.stop is None:
            return [range(len(events))]
        order = ("node_id", "begin")
        last = 2**63 if self.stop is None else self.stop + 1
        return [range(count_before(events, order, (rank,)),
                      count_before(events, order, (rank, last))) for rank in sorted(ranks)]
