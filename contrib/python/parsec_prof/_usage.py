"""Works out the share of the workers in tasks over time, by the report's rules."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

from ._run import Run
from ._tables import Array

PLACE = ["node_id", "stream_id"]
# The roles of the spans that take their stream from the task around them. A region does not.
OCCUPYING = ["task", "runtime", "wait", "communication", "transfer"]


def _workers(run: Run) -> pd.DataFrame:
    """The streams that the report counts as workers."""
    streams, events = run.streams, run.events

    def among(rows: pd.DataFrame) -> Array:
        places = pd.MultiIndex.from_frame(rows[PLACE].drop_duplicates())
        found: Array = pd.MultiIndex.from_frame(streams[PLACE]).isin(places)
        return found

    ran_task = among(events.loc[events["role"] == "task", PLACE])
    if not ran_task.any():
        return streams[streams["role"] != "communication"]
    on_device = ran_task & (streams["role"] == "device")
    ranks = streams["node_id"]
    only_feeds = ranks.isin(ranks[on_device]) & ~ranks.isin(ranks[ran_task & ~on_device])
    was_available = (among(events.loc[events["role"].isin(["runtime", "wait"]), PLACE])
                     | among(run.information[run.information["key"] == "worker"])
                     | (streams["nb_events"] == 0))
    is_helper = among(run.information[run.information["key"] == "helper"])
    is_thread = (streams["role"] == "worker") & ~only_feeds & ~is_helper
    return streams[on_device | is_thread & (ran_task | was_available)]


def _newest(begins: list[int], ends: list[int]) -> Iterator[tuple[int, int, int]]:
    """Gives each instant to the open span that began last: yields its index, begin and end."""
    stack: list[int] = []
    now = 0
    for index, begin in enumerate([*begins, 2**63 - 1]):
        while stack and now < begin:
            stop = min(ends[stack[-1]], begin)
            if stop > now:
                yield stack[-1], now, stop
                now = stop
            if ends[stack[-1]] <= begin:
                stack.pop()
        stack.append(index)
        now = begin


def _own_time(spans: pd.DataFrame) -> pd.DataFrame:
    """Cuts the spans of one stream to the stretches in which each is the newest."""
    overlaps = spans["begin"] < spans["end"].cummax().shift(fill_value=-2**63)
    is_nested = overlaps | overlaps.shift(-1, fill_value=False)
    nested = spans[is_nested]
    stretches = _newest(nested["begin"].tolist(), nested["end"].tolist())
    index, begin, end = np.fromiter(chain.from_iterable(stretches), np.int64).reshape(-1, 3).T
    return pd.concat([spans[~is_nested], nested.iloc[index].assign(begin=begin, end=end)])


def _counted_spans(run: Run, workers: pd.DataFrame) -> pd.DataFrame:
    """The stretches of the workers' time that count, of which no two of a stream overlap."""
    events = run.events[[*PLACE, "end_stream_id", "name", "role", "begin", "end"]]
    spans = events[events["stream_id"] == events["end_stream_id"]].merge(workers[PLACE])
    spans = spans.sort_values("begin", kind="stable")
    if (spans["role"] == "task").any():
        by_stream = spans[spans["role"].isin(OCCUPYING)].groupby(PLACE)
        spans = pd.concat([_own_time(stream) for _, stream in by_stream])
        return spans[spans["role"] == "task"]
    spans = spans[~spans["role"].isin(["wait", "resource", "counters"])].copy()
    places = [spans[column] for column in PLACE]
    reach = spans["end"].groupby(places).cummax().groupby(places).shift(fill_value=-2**63)
    spans["begin"] = np.maximum(spans["begin"], reach)
    return spans[spans["begin"] < spans["end"]]


def _time_since(instants: Array, edges: Array) -> Array:
    """For each edge, the sum of its distances from the instants before it."""
    ordered = np.sort(instants)
    before = np.searchsorted(ordered, edges)
    since: Array = before * edges - np.concatenate([[0], np.cumsum(ordered)])[before]
    return since


def utilisation(run: Run, *, bins: int = 200) -> pd.DataFrame:
    """The share of the workers that is in each task type, in equal bins of the run's window.

    The index is each bin's begin in nanoseconds. Workers and their time in tasks are the
    report's. In a run without tasks, every outermost span counts but those of waiting.
    """
    if bins < 1:
        raise ValueError(f"bins must be positive, not {bins}")
    start, stop = run.window
    length = max(stop - start, 1)
    workers = _workers(run)
    edges = np.linspace(0, length, bins + 1)
    shares = {}
    for name, spans in _counted_spans(run, workers).groupby("name", observed=True):
        begin, end = (np.clip(spans[side].to_numpy() - start, 0, length).astype(float)
                      for side in ("begin", "end"))
        time = np.diff(_time_since(begin, edges) - _time_since(end, edges))
        shares[name] = np.clip(time * bins / length / len(workers), 0, 1)
    table = pd.DataFrame(shares, index=pd.Index(start + edges[:-1], name="time"))
    return table[table.sum().sort_values(ascending=False).index]
