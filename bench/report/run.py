"""The report's time and memory on 10 million spans, its verdicts, and its predictions."""

import json
import os
import sys
from functools import partial
from pathlib import Path
from typing import Any, Dict

from common import BUILD, Word, in_turn, program, run, scratch, show

TILES = 310  # 5,013,320 tasks, each with a span of the runtime
CHOLESKY = (20, 160)
VERDICTS = {
    "chain": "critical_path",
    "uneven": "imbalance",
    "tiny": "runtime_overhead",
    "chatty": "communication",
}


def report(*args: Word) -> Any:
    return json.loads(run("parsec-prof", "report", "--json", *args).output)


def is_built(name: str) -> bool:
    if not os.path.isfile(program(name)):
        print(f"left out: {name} is not built")
    return os.path.isfile(program(name))


def large_trace(folder: str, kind: str, rounds: int) -> None:
    env = {"PARSEC_MCA_profile_filename": f"{folder}/{kind}"}
    tasks = int(run("bench_report_trace", TILES, kind, env=env).output)
    trace = f"{folder}/{kind}-0.prof"
    flags = ["--workers", "16"] if kind == "linked" else []
    results = in_turn(
        {
            "convert": partial(run, "prof2h5", "-o", f"{folder}/run.h5", trace),
            "report": partial(run, "parsec-prof", "report", "--json", *flags, trace),
        },
        rounds,
    )
    reports = results["report"]
    if json.loads(reports[0].output)["tasks"] != tasks:
        sys.exit("the report lacks tasks")
    ratios = [ours.seconds / other.seconds for ours, other in zip(reports, results["convert"])]
    show(f"report / prof2h5, {2 * tasks:,} spans, {kind}", ratios, 2)
    if kind == "linked":
        sizes = [ours.peak_mb * 1e6 / tasks for ours in reports]
        show("  peak bytes per task, with --workers", sizes, 64)
    else:
        show("  peak MB", [r.peak_mb for r in reports])


def wrong_verdict(folder: str, name: str) -> float:
    host = str(BUILD / "tests/report_bottleneck")
    run(host, name, "--mca", "profile_filename", f"{folder}/{name}")
    return float(report(*Path(folder).glob(f"{name}-*.prof"))["bound"] != VERDICTS[name])


def prediction_error(folder: str) -> float:
    """In percent of the time that two threads then take."""
    results: Dict[int, Any] = {}
    for threads in (1, 2):
        name, env = f"{folder}/omp{threads}", {"OMP_NUM_THREADS": str(threads)}
        command = [program("omp_cholesky"), *map(str, CHOLESKY)]
        run("parsec-prof", "run", "--no-report", "-o", name, "--", *command, env=env)
        results[threads] = report("--workers", 2, f"{name}-0.prof")
    predicted = results[1]["predictions"][1]["elapsed_ns"]
    return float(100 * abs(predicted / results[2]["elapsed_ns"] - 1))


def main() -> None:
    with scratch() as folder:
        verdicts = in_turn({name: partial(wrong_verdict, folder, name) for name in VERDICTS})
        for name, wrong in verdicts.items():
            show(f"runs of `{name}` in 5 whose verdict is not {VERDICTS[name]}", [sum(wrong)], 0)
        if is_built("omp_cholesky"):
            errors = [prediction_error(folder) for _ in range(5)]
            show("OpenMP Cholesky, 2 workers predicted from 1: % error", errors, 10)
        if is_built("prof2h5"):
            large_trace(folder, "plain", 5)
            large_trace(folder, "linked", 3)


if __name__ == "__main__":
    main()
