"""The package's charts, drawn on the files that tests/contrib/python/test_python.py makes."""

import warnings
from unittest import TestCase

import numpy as np
from matplotlib import pyplot
from parsec_prof import load, plot_durations, plot_gantt, plot_utilisation

PLOTS = (plot_gantt, plot_utilisation, plot_durations)


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


class Plots(TestCase):
    def tearDown(self):
        for number in pyplot.get_fignums():
            pyplot.figure(number).canvas.draw()
        pyplot.close("all")

    def test_gantt(self):
        run = load("story.h5")
        ax = plot_gantt(run)
        start, stop = ax.get_xlim()
        boxes = [path.get_extents() for path in ax.collections[0].get_paths()]
        assert sorted((round(box.y0 + 0.4), round(500 * (box.x0 - start) / (stop - start)),
                       round(500 * box.width / (stop - start))) for box in boxes) == \
            [(0, 0, 100), (0, 60, 40), (0, 100, 200), (1, 120, 80), (2, 300, 60), (2, 320, 80),
             (3, 400, 100), (4, 250, 130)]
        assert ax.get_yticklabels()[4].get_text() == "1: network"
        assert legend(ax) == ["gemm", "transfer", "potrf", "inner"]

    def test_a_hung_span_is_drawn_until_the_death(self):
        run = load("hung.h5")
        for part in (run, run.select(types="gemm")):
            ax = plot_gantt(part)
            (bars,), (start, stop) = ax.collections, ax.get_xlim()
            unit = {"time (s)": 1e9, "time (ms)": 1e6}[ax.get_xlabel()]
            hung = bars.get_paths()[0].get_extents()
            assert np.isclose(hung.width * unit, run.open_spans["duration"].item())
            assert np.isclose(hung.x1, stop) and start <= hung.x0
            assert bars.get_facecolors()[0, 3] < 1 and legend(ax)[0] == "gemm"
        assert legend(plot_utilisation(run)) == ["potrf"]

    def test_utilisation_and_durations(self):
        run = load("story.h5")
        top, bottom = pyplot.subplots(2)[1]
        assert plot_utilisation(run, top, bins=5) is top and plot_durations(run, bottom) is bottom
        assert np.allclose(top.patches[-1].get_data().values, np.array([1, 1.8, 1, 0, 1]) * 100 / 3)
        assert [patch.get_data().values.sum() for patch in bottom.patches] == [3, 1]
        assert legend(top) == legend(bottom) == ["gemm", "potrf"]

    def test_a_large_gantt_chart_is_a_summary(self):
        run = load("crowd.h5", payloads=False)
        ax = plot_gantt(run.select(stop=run.window[0] + 10**8))
        assert "summary" in ax.get_title("right") and len(ax.collections[0].get_paths()) < 20_000
        assert abs(ax.collections[0].get_facecolors()[:, 3].mean() - 0.5) < 0.02

    def test_names_stay_text(self):
        warnings.filterwarnings("ignore", "Glyph")
        for plot in PLOTS:
            assert {"_名前 ✓", r"# \$\frac\$ %s %n @data@"} < set(legend(plot(load("hostile.h5"))))

    def test_an_empty_selection(self):
        for plot in PLOTS:
            assert plot(load("story.h5", start="1h")).get_legend() is None
