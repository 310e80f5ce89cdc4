"""What an event costs the thread that records it, and what a stream costs in memory."""

import sys
from functools import partial
from pathlib import Path
from typing import Dict, Optional

from common import in_turn, run, scratch, show

EVENTS = 100_000_000
CLOCK_SOURCE = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")
WORKLOADS: Dict[str, Optional[float]] = {
    "sequential": 1.3,
    "random": 1.75,
    "counters": 2,
    "incompressible": None,
}


def record(workload: str, events: int, streams: int = 1, on: bool = True) -> Dict[str, float]:
    source = CLOCK_SOURCE.read_text().strip() if CLOCK_SOURCE.exists() else ""
    clock = "cycles" if source in ("tsc", "arch_sys_counter") else "monotonic"
    with scratch() as folder:
        name = {"PARSEC_MCA_profile_filename": f"{folder}/bench" if on else "<none>"}
        result = run("bench_record", workload, events, streams, clock, env=name)
    figures = {pair.split("=")[0]: float(pair.split("=")[1]) for pair in result.output.split()}
    if figures["written"] != on:
        sys.exit(f"{workload}: {figures['written']:.1%} of the events were written")
    return {**figures, "mib": result.peak_mb / 1.048576}


def main() -> None:
    results = in_turn({name: partial(record, name, EVENTS) for name in WORKLOADS})
    show("a bare clock read, ns", [r["clock_ns"] for r in results["sequential"]])
    for name, runs in results.items():
        ratios = [r["event_ns"] / r["clock_ns"] for r in runs]
        show(f"{name}: an event / a clock read", ratios, WORKLOADS[name])
        io_ratios = [r["io_ns"] / r["clock_ns"] for r in runs]
        show("    the I/O thread's CPU time / a clock read", io_ratios)
        show("    bytes per event", [r["bytes"] for r in runs])
    off = [record("sequential", EVENTS, on=False) for _ in range(5)]
    ratios = [r["event_ns"] / r["clock_ns"] for r in off]
    show("recording off: an event / a clock read", ratios, 0.1)
    show("parsec_prof_init(), ms", [r["init_ms"] for r in results["sequential"]])

    one, many = record("sequential", 1_000_000), record("sequential", 1_000_000, 33)
    show("memory per stream, MiB", [(many["mib"] - one["mib"]) / 32], 2)
    growth = [r["mib"] - one["mib"] for r in results["sequential"]]
    show("memory that a run 100 times as long adds, MiB", growth, 0.5)


main()
