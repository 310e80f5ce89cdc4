"""Drives the scripted host of tests/mca/pins/host.c, and reads its traces through prof2h5."""

import os
from pathlib import Path

import pandas
import pytest
from harness import BUILD, program, run

needs_prof2h5 = pytest.mark.skipif(
    not os.path.isfile(program("prof2h5")), reason="prof2h5 is not built"
)
needs_papi = pytest.mark.skipif(
    not (BUILD / "lib/parsec_prof/pins_papi.so").exists(), reason="the papi module is not built"
)


def mca(**params):
    return [word for name, value in params.items() for word in ("--mca", name, str(value))]


def commands(script):
    """Commands are separated by semicolons or lines."""
    return [part.strip() for part in script.replace("\n", ";").split(";") if part.strip()]


def host(script, env=None, name="pins_host", preexec_fn=None, **params):
    """Runs the script, between init and fini unless it has an init of its own."""
    whole = script if "init" in script else f"init; {script}; fini"
    return run(name, *commands(whole), *mca(**params), env=env, preexec_fn=preexec_fn)


def messages(result, prefix=""):
    """What the library said, after a prefix."""
    start = "parsec_prof: " + prefix
    return [line[len(start):] for line in result.stderr.splitlines() if line.startswith(start)]


def files():
    return sorted(path.name for path in Path().iterdir())


class Trace:
    """The tables of the one run in this folder. `events` has type names and counters joined."""

    def __init__(self, *flags, status=0):
        run("prof2h5", "-o", "trace.h5", *flags, *Path().glob("*.prof"), status=status)
        self.types = self.table("event_types").set_index("type")
        events = self.table("events")
        events["name"] = events.type.map(self.types.name)
        self.events = events.join(self.table("task_counters").set_index("event"))

    @staticmethod
    def table(name):
        table = pandas.read_hdf("trace.h5", name)
        for column in table.columns[table.dtypes == object]:
            table[column] = [v.decode() if isinstance(v, bytes) else v for v in table[column]]
        return table

    def named(self, name):
        return self.events[self.events.name == name]

    def information(self, key):
        table = self.table("information")
        return table.value[table.key == key].item()

    def counter(self, name):
        """By task id; -1 for a task without it."""
        tasks = self.named("T")
        return dict(zip(tasks.id, tasks[name].fillna(-1).astype(int)))
