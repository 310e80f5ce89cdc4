"""What the ompt backend adds to OpenMP tasks on libomp, beside a tool that does nothing.

One process for each tool takes short turns with the others, and is stopped in between. A turn is
long enough for the I/O thread to work in it several times, and that thread gets no other time.
The clock goes on while a process is stopped, so what the recorder does by the clock (flushing, and
deflating without a free core) is overcounted threefold, and the result errs on the high side.
"""

import ctypes.util
import os
import random
import signal
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import product
from typing import Dict, Iterator, List, Optional, Sequence

from common import BUILD, in_turn, program, scratch, show

LIBOMP = ctypes.util.find_library("omp")
TOOLS = {
    "no tool": "",
    "idle tool": str(BUILD / "bench/libbench_ompt_idle.so"),
    "parsec_prof": str(BUILD / "lib/libparsec_prof_ompt.so"),
}
WARM_TURNS = 3  # in which the rings go round once
TURNS = 8  # of one process; the next may be laid out differently in memory


@dataclass
class Case:
    threads: int
    kind: str
    length: int  # of a task, in nanoseconds
    count: int  # of tasks for each thread in a turn


class Process:
    """bench_ompt under one tool, stopped."""

    def __init__(self, child: "subprocess.Popen[bytes]") -> None:
        self.pid = child.pid
        self.await_stop()

    def await_stop(self) -> None:
        if not os.WIFSTOPPED(os.waitpid(self.pid, os.WUNTRACED)[1]):
            sys.exit("bench_ompt ended early")

    def turn(self) -> int:
        """Lets it take a turn, and returns how many nanoseconds that took."""
        start = time.perf_counter_ns()
        os.kill(self.pid, signal.SIGCONT)
        self.await_stop()
        return time.perf_counter_ns() - start


@contextmanager
def started(tool: str, case: Case, turns: int) -> Iterator[Process]:
    """A process that has taken the first of its turns, and is to take all the others."""
    with scratch() as folder:
        env = {
            "LD_PRELOAD": f"{TOOLS[tool]} {LIBOMP}",
            "OMP_TOOL": "enabled" if TOOLS[tool] else "disabled",
            "OMP_NUM_THREADS": str(case.threads),
            # Not OMP_PROC_BIND, on which GCC's runtime would act first.
            "KMP_AFFINITY": "granularity=core,scatter",
            "PARSEC_MCA_profile_filename": f"{folder}/trace",
        }
        words = [program("bench_ompt"), turns, case.count * case.threads, case.length, case.kind]
        child = subprocess.Popen([str(word) for word in words], env={**os.environ, **env})
        try:
            yield Process(child)
            child.send_signal(signal.SIGCONT)
            if child.wait() != 0:
                sys.exit(f"bench_ompt exited with {child.returncode}")
        finally:
            child.kill()
        if tool == "parsec_prof" and not os.path.exists(f"{folder}/trace-0.prof"):
            sys.exit("the backend wrote no trace")


def task_times(case: Case, processes: int) -> Dict[str, List[float]]:
    """For each tool and round, the nanoseconds of one thread's time that a task took in all."""
    times: Dict[str, List[float]] = {tool: [] for tool in TOOLS}
    for _ in range(processes):
        with ExitStack() as stack:
            jobs = {
                tool: stack.enter_context(started(tool, case, WARM_TURNS + TURNS)).turn
                for tool in random.sample(list(TOOLS), len(TOOLS))
            }
            in_turn(jobs, rounds=WARM_TURNS - 1)
            for tool, turns in in_turn(jobs, rounds=TURNS).items():
                times[tool] += [turn / case.count for turn in turns]
    return times


def middle_mean(values: Sequence[float]) -> float:
    """The mean of the middle half. Unlike a median, it does not jump with the number of times that
    the I/O thread happens to work in a turn."""
    quarter = len(values) // 4
    return statistics.fmean(sorted(values)[quarter:][: len(values) - 2 * quarter])


def show_estimate(label: str, values: Sequence[float], at_most: Optional[float] = None) -> None:
    """Prints the middle mean, and its 95% confidence interval by the bootstrap."""
    again = [middle_mean(random.choices(values, k=len(values))) for _ in range(1000)]
    low, *_, high = statistics.quantiles(again, n=40)
    show(label, [low, middle_mean(values), high], at_most)


def life_ms(tool: str, threads: int) -> float:
    start = time.perf_counter()
    with started(tool, Case(threads, "depend", 0, 100), 1):
        pass
    return 1e3 * (time.perf_counter() - start)


def main() -> None:
    if not LIBOMP or not (BUILD / "bench/bench_ompt").exists():
        print("skipped: the ompt backend or libomp is missing")
        return
    print("Steady state, with the I/O thread; start-up and closing are in the last row alone.")
    print("Each figure is the mean of the middle half of the rounds (95% confidence interval).")
    team = min(len(os.sched_getaffinity(0)), 4)
    cases = list(product(sorted({1, team}), ("plain", "depend")))
    for threads, kind in cases:
        times = task_times(Case(threads, kind, 10_000, 30_000), processes=3 if threads == 1 else 8)
        for tool, target in ("idle tool", None), ("parsec_prof", 2.0):
            excess = [100 * (ns / bare - 1) for ns, bare in zip(times[tool], times["no tool"])]
            label = f"10 us tasks, {kind}, team of {threads}: % slower with {tool}"
            show_estimate(label, excess, target)
    for threads, kind in cases:
        for tool, values in task_times(Case(threads, kind, 0, 60_000 // threads), 4).items():
            label = f"empty task, {kind}, team of {threads}: us with {tool}"
            show_estimate(label, [ns / 1000 for ns in values])
    added = [life_ms("parsec_prof", team) - life_ms("no tool", team) for _ in range(20)]
    show_estimate("start-up, naming and closing: ms more with parsec_prof", added)


if __name__ == "__main__":
    main()
