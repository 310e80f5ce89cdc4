"""Reads traces through PaRSEC's reader interface, by way of
tests/mca/backends/parsec/dbp_dump.c."""

import json

from harness import run


def dump(*paths):
    return json.loads(run("dbp_dump", *paths).stdout)


def only_file(path):
    (file,) = dump(path)["files"]
    assert file["error"] == 0
    return file


def events(file, *columns):
    """Every thread's events in turn, or just some of their columns."""
    found = [event for thread in file["threads"] for event in thread["events"]]
    return [tuple(event[name] for name in columns) for event in found] if columns else found


def begins(file):
    return [event for event in events(file) if event["key"] % 2 == 0]
