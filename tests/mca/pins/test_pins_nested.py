"""Entering and leaving a task give what the separate hooks give, in fewer records."""

import signal
from collections import Counter
from pathlib import Path

import native
import pytest
from harness import BUILD, needs_cycles, run
from pins_tools import mca
from reading import dump

TIMING = {"begin", "end", "time", "stalled"}


def nested(name, *how, roots=1500, **params):
    settings = mca(**{"profile_filename": name, "profile_buffer_size": "32K", **params})
    status = -signal.SIGKILL if "kill" in how else 0
    return run("pins_nested", name, roots, *how, *settings, status=status)


def without_times(item):
    return {key: without_times(value) if isinstance(value, dict) else value
            for key, value in item.items() if key not in TIMING}


def timeless(name, status=0):
    items = dump(f"{name}-0.prof", status=status)
    return {kind: [without_times(item) for item in items[kind] if item.get("cause") != "blocked"]
            for kind in ("span", "link", "gap")}


def event_blocks(name):
    blocks = native.blocks(Path(f"{name}-0.prof").read_bytes())
    return [block for block in blocks if block.kind == native.EVENTS]


@pytest.mark.parametrize("how, params", [
    ([], {}),
    (["regions"], {}),
    (["pauses", "regions"], {}),
    ([], {"profile_exclude": "b"}),
    (["regions"], {"profile_exclude": "tree(c)"}),
    (["regions"], {"profile_include": "tree(a),root"}),
    (["regions", "kill"], {}),
    (["lists"], {}),
    (["lists", "pauses"], {}),
    (["lists"], {"profile_exclude": "b"}),
    (["lists"], {"pins_task_profiler_graph": "spawn"}),
    (["lists"], {"pins_task_profiler_graph": "dependency"}),
])
def test_the_traces_are_the_same(how, params):
    status = 3 if "kill" in how else 0
    for name in "joint", "apart":
        assert nested(name, *how, **params).stderr == ""
    joint = timeless("joint", status)
    assert joint == timeless("apart", status)
    assert len(joint["span"]) > 1000 and len(joint["link"]) > 1000


@pytest.mark.parametrize("how", [[], ["lists"]])
def test_modules_get_the_separate_hooks(how):
    echo = {"pins": "task_profiler,echo", "pins_path": BUILD / "tests", "roots": 30}
    said = nested("joint", *how, **echo).stderr
    assert said == nested("apart", *how, **echo).stderr and len(said.splitlines()) > 5 * 30


def test_no_span_is_recorded_unless_task_profiler_wants_it():
    nested("joint", pins_task_profiler_event="none")
    items = timeless("joint")
    assert items["span"] == [] and {link["kind"] for link in items["link"]} == {"dependency"}


@needs_cycles
def test_the_blocks_are_as_documented():
    tasks = int(nested("joint").stdout)
    nested("apart")
    joint, apart = ([record._replace(time=0, words=record.words[:2])
                     for block in event_blocks(name) for record in native.records(block)
                     if record.kind <= native.LINK] for name in ("joint", "apart"))
    assert joint == apart
    blocks = event_blocks("joint")
    assert sum(block.events for block in blocks) == len(joint) > 5 * tasks
    stored = Counter((record.kind, len(record.words)) for block in blocks
                     for record, _ in native.stored_records(block))
    for kind in native.JOINT:
        assert stored[kind, 0] > tasks / 2 and stored[kind, 0] + stored[kind, 2] > 0.7 * tasks
    assert stored[native.LEAVE, 2] and stored[native.SPAWNED, 2]


def test_under_a_budget_every_task_is_recorded_or_counted():
    result = nested("joint", roots=100_000, profile_budget="0.1%", pins_task_profiler_graph="none")
    items = dump("joint-0.prof")
    throttled = {gap["type"]: gap["count"] for gap in items["gap"] if gap["cause"] == "throttled"}
    begun = [span for span in items["span"] if span["type"] != "root" and "resumed" not in span]
    assert {"a", "b", "c", "root"} <= set(throttled) and items["error"] == []
    assert len(begun) + sum(throttled.values()) == int(result.stdout)
