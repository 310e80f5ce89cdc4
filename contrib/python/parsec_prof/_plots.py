"""Charts of a run. Each draws on `ax`, or on a new figure, and returns the Axes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Optional, Sequence

import numpy as np
import pandas as pd

from ._run import Run
from ._usage import PLACE, utilisation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NAMES = 12
MOST_BARS = 50_000
MOST_ROW_LABELS = 48


def _axes(ax: Optional[Axes], height: float) -> Axes:
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("parsec_prof's plots need matplotlib; install it") from error
    made: Axes = pyplot.subplots(figsize=(11, height), layout="constrained")[1]
    made.spines[["top", "right"]].set_visible(False)
    return made


def _label(name: str) -> str:
    """A name as plain text: matplotlib would read what lies between dollar signs as a formula."""
    shown = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in name)
    return (shown if len(shown) <= 48 else shown[:47] + "…").replace("$", r"\$")


def _colors(run: Run) -> dict[str, str]:
    """A strong colour for each kind of work and a grey for each overhead, whatever is selected."""
    greys = ["#8a97ab", "#b3bdcc", "#66748a", "#cfd6e0"]
    strong = ["#3b7dd8", "#f2a03d", "#2fae8f", "#e2566b", "#8e6bd8", "#56bfe0", "#d873b8",
              "#98bb3f", "#b9794a", "#2b5aa0", "#e6c93c", "#217f78"]
    types = run.types.sort_values("role", key=lambda roles: roles != "task", kind="stable")
    quiet = types["role"].isin(["runtime", "wait"])
    return {name: colors[i % len(colors)]
            for colors, names in ((greys, types["name"][quiet]), (strong, types["name"][~quiet]))
            for i, name in enumerate(names)}


def _legend(ax: Axes, names: Sequence[str], colors: dict[str, str]) -> None:
    from matplotlib.patches import Patch
    shown = names[:MOST_NAMES]
    if not shown:
        return
    legend = ax.legend([Patch(color=colors[name]) for name in shown], ["-"] * len(shown),
                       loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    # Set afterwards, since legend() passes over labels that start with an underscore.
    for text, name in zip(legend.get_texts(), shown):
        text.set_text(_label(name))


def _drawn_spans(run: Run) -> pd.DataFrame:
    """The finished spans, and with a lower `alpha` those that were open when their process died."""
    columns = [*PLACE, "name", "role", "begin", "end", "duration"]
    spans = run.events[columns].assign(alpha=1.0)
    if run.complete:
        return spans
    cut_short = run.open_spans.loc[run.open_spans["is_cut_short"] == 1, columns].assign(alpha=0.45)
    parts = [part for part in (spans, cut_short) if len(part)]
    return pd.concat(parts, ignore_index=True) if parts else spans


def _time_axis(ax: Axes, run: Run) -> float:
    """Sets the x axis to all that is drawn of a run, and returns the nanoseconds in its unit."""
    start, stop = run.window if run.complete else run._window_of(_drawn_spans(run))
    size, unit = next(((size, unit) for size, unit in ((1e9, "s"), (1e6, "ms"), (1e3, "µs"))
                       if max(abs(start), abs(stop)) >= size), (1.0, "ns"))
    ax.set_xlim(start / size, max(stop, start + 1) / size)
    ax.set_xlabel(f"time ({unit})")
    return size


def _by_total_time(events: pd.DataFrame) -> list[str]:
    totals = events.groupby("name", observed=True)["duration"].sum()
    return list(totals.sort_values(ascending=False).index)


def _merge_short_spans(bars: pd.DataFrame, start: int, stop: int) -> pd.DataFrame:
    """Replaces the short spans in each stretch of a row by one bar, of their main type."""
    step = max(1, (stop - start) // max(100, min(4000, MOST_BARS // bars["row"].nunique())))
    short = bars[bars["duration"] < step]
    sums = short.groupby(["row", (short["begin"] - start) // step, "name"], observed=True)
    parts = sums["duration"].sum().reset_index().sort_values("duration")
    cells = parts.groupby(["row", "begin"], as_index=False).agg({"name": "last", "duration": "sum"})
    cells["begin"] = start + cells["begin"] * step
    cells["alpha"] = np.clip(cells["duration"] / step, 0.2, 1)
    return pd.concat([bars[bars["duration"] >= step], cells.assign(duration=step)])


def plot_gantt(run: Run, ax: Optional[Axes] = None) -> Axes:
    """A row per stream and a bar per span. Inner spans lie on top of outer ones.

    A span that was open when its process died is pale.
    """
    streams = run.streams.reset_index(drop=True)
    ax = _axes(ax, min(12, max(3, 1.2 + 0.35 * len(streams))))
    from matplotlib.collections import PolyCollection
    from matplotlib.colors import to_rgba_array
    size, colors = _time_axis(ax, run), _colors(run)
    events = _drawn_spans(run)
    events = events[~events["role"].isin(["resource", "counters"])]
    bars = events.merge(streams[PLACE].assign(row=streams.index))
    bars = bars.sort_values("duration", ascending=False)
    if len(bars) > MOST_BARS:
        bars = _merge_short_spans(bars, *run.window)
        ax.set_title("summary: short spans are merged", loc="right", fontsize="small")
    left, right = bars["begin"] / size, (bars["begin"] + bars["duration"]) / size
    low, high = bars["row"] - 0.4, bars["row"] + 0.4
    corners: Any = np.stack([left, low, left, high, right, high, right, low], axis=1)
    faces = to_rgba_array([colors[name] for name in bars["name"]])
    faces[:, 3] = bars["alpha"]
    is_wide = (right - left).to_numpy() > np.ptp(ax.get_xlim()) / 150
    ax.add_collection(PolyCollection(corners.reshape(-1, 4, 2), facecolors=faces,
                                     edgecolors="white", linewidths=0.5 * is_wide,
                                     rasterized=len(bars) > 5000))
    labelled = streams.iloc[::len(streams) // MOST_ROW_LABELS + 1]
    ax.set_yticks(labelled.index, [_label(f"{rank}: {name}") for rank, name
                                   in zip(labelled["node_id"], labelled["description"])])
    ax.set_ylim(max(len(streams), 1) - 0.5, -0.5)
    _legend(ax, _by_total_time(events), colors)
    return ax


def plot_utilisation(run: Run, ax: Optional[Axes] = None, *, bins: int = 200) -> Axes:
    """The share of the workers that are in tasks over time, stacked by type."""
    ax = _axes(ax, 3)
    shares, colors, size = utilisation(run, bins=bins), _colors(run), _time_axis(ax, run)
    edges = np.append(shares.index, max(run.window[1], run.window[0] + 1)) / size
    below = np.zeros(bins)
    for name in shares:
        above = below + 100 * shares[name].to_numpy()
        ax.stairs(above, edges, baseline=below, fill=True, color=colors[name], linewidth=0)
        below = above
    ax.set_ylim(0, 100)
    ax.set_ylabel("workers (%)")
    _legend(ax, list(shares), colors)
    return ax


def plot_durations(run: Run, ax: Optional[Axes] = None, *, bins: int = 60) -> Axes:
    """A histogram of span durations for each task type, or for each type if there is no task."""
    ax = _axes(ax, 4)
    from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter
    events, colors = run.events[["name", "role", "duration"]], _colors(run)
    if (events["role"] == "task").any():
        events = events[events["role"] == "task"]
    names = _by_total_time(events)[:MOST_NAMES]
    seconds = events["duration"].clip(lower=1) / 1e9
    for name in names:
        edges = np.geomspace(seconds.min() / 1.05, seconds.max() * 1.05, bins + 1)
        counts = np.histogram(seconds[events["name"] == name], edges)[0]
        ax.stairs(counts, edges, fill=True, color=colors[name], alpha=0.65)
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter(EngFormatter("s"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    if names and seconds.max() < 1000 * seconds.min():
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.set_xlabel("duration")
    ax.set_ylabel("spans")
    _legend(ax, names, colors)
    return ax
