"""Works out how busy the workers were over time."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ._run import Run
from ._tables import Array

PLACE = ["node_id", "stream_id"]


def _busy_spans(run: Run, workers: pd.DataFrame) -> pd.DataFrame:
    """The spans that keep a worker busy, each cut to begin after those before it have ended."""
    events = run.events[[*PLACE, "end_stream_id", "name", "role", "begin", "end"]]
    if (run.types["role"] == "task").any():
        is_work = events["role"] == "task"
    else:
        is_work = ~events["role"].isin(["wait", "resource", "counters"])
    spans = events[is_work & (events["stream_id"] == events["end_stream_id"])]
    spans = spans.merge(workers[PLACE]).sort_values("begin", kind="stable")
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
    """The share of the workers that each task type keeps busy, in equal bins of the run's window.

    The index is each bin's begin in nanoseconds. Time in nested tasks counts once, for the
    outermost. In a run without tasks, every span counts but those of waiting.
    """
    if bins < 1:
        raise ValueError(f"bins must be positive, not {bins}")
    start, stop = run.window
    length = max(stop - start, 1)
    workers = run.streams[run.streams["role"] != "communication"]
    edges = np.linspace(0, length, bins + 1)
    shares = {}
    for name, spans in _busy_spans(run, workers).groupby("name", observed=True):
        begin, end = (np.clip(spans[side].to_numpy() - start, 0, length).astype(float)
                      for side in ("begin", "end"))
        busy = np.diff(_time_since(begin, edges) - _time_since(end, edges))
        shares[name] = np.clip(busy * bins / length / len(workers), 0, 1)
    table = pd.DataFrame(shares, index=pd.Index(start + edges[:-1], name="time"))
    return table[table.sum().sort_values(ascending=False).index]
