"""Builds programs with -finstrument-functions, and reads their traces as call paths."""

import json
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run

BACKEND = BUILD / "lib/libparsec_prof_functions.so"
SOURCES = ROOT / "tests/mca/backends/functions"

needs_compilers = pytest.mark.skipif(
    not all(map(shutil.which, ("gcc", "g++", "clang", "clang++"))), reason="GCC or Clang is missing"
)


def build(source, *flags, compiler="gcc", output="app"):
    if source.endswith(".cpp"):
        compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
    run(compiler, "-O2", "-finstrument-functions", "-pthread", SOURCES / source, *flags,
        "-o", output, "-ldl")
    return Path(output).resolve()


def record(program, *args, status=0, **params):
    """Runs it with the backend merely preloaded, and returns what was printed."""
    env = {f"PARSEC_MCA_{name}": value for name, value in params.items()}
    env = {"LD_PRELOAD": BACKEND, "PARSEC_MCA_profile_filename": "trace", **env}
    return run(program, *args, env=env, status=status).stderr


def items(trace="trace-0.prof", status=0):
    lines = run("dbpreader", "dump", "--json", trace, status=status).stdout.splitlines()
    return list(map(json.loads, lines))


def calls(trace="trace-0.prof", status=0):
    """Yields each call with the calls that it is in, the outermost first."""
    stacks = defaultdict(list)
    for item in items(trace, status):
        assert item["item"] != "error", item
        if item["item"] == "span":
            stack = stacks[item["stream"]]
            while stack and stack[-1]["end"] < item["end"]:
                stack.pop()
            stack.append(item)
            yield stack


def paths(trace="trace-0.prof", status=0):
    return Counter("/".join(call["type"] for call in stack) for stack in calls(trace, status))


def names(trace="trace-0.prof"):
    return {stack[-1]["type"] for stack in calls(trace)}
