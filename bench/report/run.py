"""The report's time and memory on large traces, its verdicts, and its predictions."""

import json
import os
import sys
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from common import Word, in_turn, program, run, scratch, show

TILES = 310  # 5,013,320 tasks, each with a span of the runtime
FIBONACCI = 32  # 7,049,155 tasks, of which half wait and resume
RANKS = ((1024, 1018), (16384, 64), (16384, 1018))  # the last has 100 million events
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
    show("  peak MB", [r.peak_mb for r in reports], 1000)


def recursive_trace(folder: str) -> None:
    env = {"PARSEC_MCA_profile_filename": f"{folder}/recursive"}
    tasks = int(run("bench_report_fibonacci", FIBONACCI, env=env).output)
    peak = run("parsec-prof", "report", f"{folder}/recursive-0.prof").peak_mb
    show(f"peak MB, {tasks:,} recursive tasks", [peak], 1000)


def many_ranks(ranks: int, steps: int) -> None:
    with scratch() as folder:
        env = {"PARSEC_MCA_profile_filename": f"{folder}/run"}
        events = int(run("bench_report_ranks", ranks, steps, env=env).output)
        result = run("parsec-prof", "report", "--json", folder)
    if json.loads(result.output)["findings"][0]["ranks"] != [1]:
        sys.exit("the report blames the wrong ranks")
    show(f"{ranks:,} ranks, {events:,} events: ns an event", [1e9 * result.seconds / events])
    show("  peak MB", [result.peak_mb], 1000)


def wrong_verdict(folder: str, name: str) -> float:
    run("bench_report_bottleneck", name, "--mca", "profile_filename", f"{folder}/{name}")
    return float(report(*Path(folder).glob(f"{name}-*.prof"))["bound"] != VERDICTS[name])


def cholesky(folder: str, threads: int) -> Any:
    name, env = f"{folder}/omp{threads}", {"OMP_NUM_THREADS": str(threads)}
    command = [program("omp_cholesky"), *map(str, CHOLESKY)]
    run("parsec-prof", "run", "--no-report", "-o", name, "--", *command, env=env)
    return report("--workers", 2, f"{name}-0.prof")


def prediction(folder: str) -> None:
    """A machine's speed varies from run to run, so the target is for the medians. The last line
    takes that out, and leaves the error of the model's schedule."""
    runs = in_turn({str(threads): partial(cholesky, folder, threads) for threads in (1, 2)}, 9)
    predicted = [result["predictions"][1]["elapsed_ns"] / 1e9 for result in runs["1"]]
    real = [result["elapsed_ns"] / 1e9 for result in runs["2"]]
    show("OpenMP Cholesky on 2 workers, predicted from 1: seconds", predicted)
    show("  measured", real)
    show("  % error", [100 * abs(median(predicted) / median(real) - 1)], 10)
    slowdowns = [two["work_ns"] / one["work_ns"] for one, two in zip(runs["1"], runs["2"])]
    errors = [100 * abs(p * slowdown / r - 1) for p, slowdown, r in zip(predicted, slowdowns, real)]
    show("  % error of each pair, had the tasks been equally fast", errors)


def main() -> None:
    with scratch() as folder:
        verdicts = in_turn({name: partial(wrong_verdict, folder, name) for name in VERDICTS})
        for name, wrong in verdicts.items():
            show(f"runs of `{name}` in 5 whose verdict is not {VERDICTS[name]}", [sum(wrong)], 0)
        if is_built("omp_cholesky"):
            prediction(folder)
        recursive_trace(folder)
        if is_built("prof2h5"):
            large_trace(folder, "plain", 5)
            large_trace(folder, "linked", 3)
    for ranks, steps in RANKS:
        many_ranks(ranks, steps)


if __name__ == "__main__":
    main()
