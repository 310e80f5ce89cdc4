"""What an event costs its thread and the I/O thread, and what a trace and a stream cost."""

import sys
from functools import partial
from pathlib import Path
from typing import Dict, Optional

from common import in_turn, pairs, run, scratch, show

EVENTS = 100_000_000
CLOCK_SOURCE = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")
WORKLOADS: Dict[str, Optional[float]] = {
    "sequential": 1.2,
    "random": 1.75,
    "counters": 2,
    "incompressible": None,
}


def record(workload: str, events: int, streams: int = 1, on: bool = True,
           **parameters: str) -> Dict[str, float]:
    source = CLOCK_SOURCE.read_text().strip() if CLOCK_SOURCE.exists() else ""
    clock = "cycles" if source in ("tsc", "arch_sys_counter") else "monotonic"
    with scratch() as folder:
        parameters["filename"] = f"{folder}/bench" if on else "<none>"
        env = {f"PARSEC_MCA_profile_{name}": value for name, value in parameters.items()}
        result = run("bench_record", workload, events, streams, clock, env=env)
    figures = pairs(result.output)
    if figures["written"] != on:
        sys.exit(f"{workload}: {figures['written']:.1%} of the events were written")
    return {**figures, "mib": result.peak_mb / 1.048576}


def show_start_and_end() -> None:
    for topology in ("auto", "off"):
        runs = [record("sequential", 1000, topology=topology) for _ in range(21)]
        show(f"profile_topology {topology}: parsec_prof_init(), ms", [r["init_ms"] for r in runs],
             2 if topology == "off" else None)
        show("    parsec_prof_fini(), ms", [r["fini_ms"] for r in runs])


def main() -> None:
    both = in_turn({f"{name} {mode}": partial(record, name, EVENTS, compression=mode)
                    for name in WORKLOADS for mode in ("auto", "off")})
    results = {name: both[f"{name} auto"] for name in WORKLOADS}
    show("a bare clock read, ns", [r["clock_ns"] for r in results["sequential"]])
    for name, runs in results.items():
        ratios = [r["event_ns"] / r["clock_ns"] for r in runs]
        show(f"{name}: an event / a clock read", ratios, WORKLOADS[name])
        io_ratios = [r["io_ns"] / r["clock_ns"] for r in runs]
        show("    the I/O thread's CPU time / a clock read", io_ratios)
        show("    bytes per event", [r["bytes"] for r in runs])
        # Its CPU time includes going to sleep and waking, which a busier one would be spared.
        # The worker's leaves out its waits for room, which would keep the ratio from going below 1.
        workers = [r["event_cpu_ns"] / r["io_ns"] for r in both[f"{name} off"]]
        show("    without deflate: such workers that one I/O thread serves", workers,
             at_least=3 if name == "sequential" else None)
    off = [record("sequential", EVENTS, on=False) for _ in range(5)]
    ratios = [r["event_ns"] / r["clock_ns"] for r in off]
    show("recording off: an event / a clock read", ratios, 0.1)
    show_start_and_end()

    one, many = record("sequential", 1_000_000), record("sequential", 1_000_000, 33)
    show("memory per stream, MiB", [(many["mib"] - one["mib"]) / 32], 2)
    growth = [r["mib"] - one["mib"] for r in results["sequential"]]
    show("memory that a run 100 times as long adds, MiB", growth, 0.5)


main()
