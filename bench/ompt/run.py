"""What the ompt backend adds to OpenMP tasks on libomp, beside a tool that does nothing."""

import ctypes.util
import os
from functools import partial
from itertools import product
from typing import Dict, List

from common import BUILD, in_turn, run, scratch, show

LIBOMP = ctypes.util.find_library("omp")
TOOLS = {
    "no tool": "",
    "idle tool": str(BUILD / "bench/libbench_ompt_idle.so"),
    "parsec_prof": str(BUILD / "lib/libparsec_prof_ompt.so"),
}


def task_ns(tool: str, threads: int, count: int, length: int, kind: str) -> float:
    with scratch() as folder:
        env = {
            "LD_PRELOAD": f"{TOOLS[tool]} {LIBOMP}",
            "OMP_TOOL": "enabled" if TOOLS[tool] else "disabled",
            "OMP_NUM_THREADS": str(threads),
            "PARSEC_MCA_profile_filename": f"{folder}/trace",
        }
        result = float(run("bench_ompt", count, length, kind, env=env).output)
        if tool == "parsec_prof" and not os.path.exists(f"{folder}/trace-0.prof"):
            raise SystemExit("the backend wrote no trace")
    return result


def measure(threads: int, count: int, length: int, kind: str) -> Dict[str, List[float]]:
    jobs = {tool: partial(task_ns, tool, threads, count, length, kind) for tool in TOOLS}
    return in_turn(jobs, rounds=11)


def main() -> None:
    if not LIBOMP or not (BUILD / "bench/bench_ompt").exists():
        print("skipped: the ompt backend or libomp is missing")
        return
    team = min(len(os.sched_getaffinity(0)), 4)
    cases = list(product(sorted({1, team}), ("plain", "depend")))
    for threads, kind in cases:
        times = measure(threads, 60_000 * threads, 10_000, kind)
        for tool, target in ("idle tool", None), ("parsec_prof", 2.0):
            excess = [100 * (time / bare - 1) for time, bare in zip(times[tool], times["no tool"])]
            show(f"10 us tasks, {kind}, team of {threads}: % slower with {tool}", excess, target)
    for threads, kind in cases:
        for tool, values in measure(threads, 300_000, 0, kind).items():
            show(f"empty task, {kind}, team of {threads}: ns with {tool}", values)


if __name__ == "__main__":
    main()
