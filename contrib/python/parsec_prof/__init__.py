"""Reads the tables that prof2h5 writes as pandas DataFrames, and plots them.

    run = parsec_prof.load("run.h5", start="1s", stop="1.2s")
    run.events.groupby("name", observed=True).duration.sum()
    parsec_prof.plot_gantt(run)
"""

from ._plots import plot_durations, plot_gantt, plot_utilisation
from ._run import Run, load
from ._usage import utilisation

__version__ = "1.1.0"
__all__ = ["Run", "load", "plot_durations", "plot_gantt", "plot_utilisation", "utilisation"]
