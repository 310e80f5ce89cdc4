"""The HDF5 columns and JSON keys that the programs write for the first golden trace."""

import json
from typing import Any

import h5py

from facts import ROOT, Installation, Section, Topic

TRACES = ROOT / "tests/golden/1"
INCOMPLETE = 3  # the exit code: one of those ranks was killed


def column_type(dtype: Any) -> str:
    """Text is as wide as its longest value."""
    return "text" if dtype.kind == "S" else str(dtype.name)


def read_hdf5(installation: Installation) -> Topic:
    program = installation.program("prof2h5")
    if not program.exists():
        return {}
    installation.output(program, "-o", "run.h5", TRACES, status=INCOMPLETE)
    topic: Topic = {}

    def visit(name: str, item: Any) -> None:
        if isinstance(item, h5py.Group):
            topic[f"/{name}/"] = {}
        elif item.dtype.names:
            topic[f"/{name}"] = {column: column_type(item.dtype[column])
                                 for column in item.dtype.names}

    with h5py.File(installation.scratch / "run.h5") as file:
        topic["/"] = {f"attribute {name}": value.decode() if isinstance(value, bytes) else ""
                      for name, value in file.attrs.items()}
        file.visititems(visit)
    return topic


def keys(value: Any, path: str = "") -> Section:
    section = {path: ""} if path else {}
    for member in value if isinstance(value, list) else []:
        section.update(keys(member, path))
    for name, member in value.items() if isinstance(value, dict) else []:
        section.update(keys(member, f"{path}.{name}".lstrip(".")))
    return section


def read_json(installation: Installation) -> Topic:
    def output(name: str, *words: Any) -> str:
        return installation.output(installation.program(name), *words, TRACES, status=INCOMPLETE)

    report = ["report", "--json", "--workers", "2", "--group-by", "b"]
    topic = {
        "parsec-prof report": keys(json.loads(output("parsec-prof", *report))),
        "parsec-prof diff": keys(json.loads(output("parsec-prof", "diff", "--json", TRACES))),
    }
    for item in map(json.loads, output("dbpreader", "dump", "--json").splitlines()):
        topic.setdefault(f"dbpreader dump, {item['item']}", {}).update(dict.fromkeys(item, ""))
    return topic
