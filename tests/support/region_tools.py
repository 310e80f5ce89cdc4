"""Drives the scripted host of tests/parsec_prof/regions/host.c, and reads its traces
through dbpreader."""

from harness import run
from pins_tools import commands, mca
from reading import dump


def play(script, name="regions_host", status=0, env=None, **params):
    """Runs the script, with a trace unless `profile_filename` says otherwise."""
    params.setdefault("profile_filename", "run")
    return run(name, *commands(script), *mca(**params), status=status, env=env)


def inside(*names):
    """A script for regions of these names, each inside the one before."""
    return ";".join([f"begin {n}" for n in names] + [f"end {n}" for n in reversed(names)]) + ";"


def each(*names):
    """A script for one after another."""
    return "".join(inside(name) for name in names)


def trace(status=0):
    return dump("run-0.prof", status=status)


def names(items=None):
    """Of the spans, in the order of their begins; the trace must have no unpaired event."""
    items = items or trace()
    assert items["error"] == []
    return [span["type"] for span in items["span"]]


def information():
    """The rank's, where its values are short."""
    lines = run("dbpreader", "info", "--all", "run-0.prof").stdout.splitlines()
    return dict(line.strip().split(" = ", 1) for line in lines if " = " in line)
