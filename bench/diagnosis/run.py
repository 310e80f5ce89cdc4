"""The gain that a finding predicts, beside the one that the repaired program shows.

Both are medians, in points of the flawed program's elapsed time. To run only some cases, give their
names after the build folder. Those that compute need two free cores.
"""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, Dict, List, Optional, Sequence

from common import BUILD, Word, in_turn, program, run, scratch, show

ROUNDS = 5
TARGET = 10
ENVIRONMENT = {
    "OMP_WAIT_POLICY": "passive",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}


@dataclass
class Twin:
    """The repair removes the findings of `causes`. With a `remedy`, it is those options of
    `parsec-prof run`, and the program stays as it is."""

    source: str
    case: str
    causes: Sequence[str]
    workers: int = 4
    remedy: Sequence[str] = ()


# Fewer tasks or regions are also fewer events.
OVERHEAD = ["runtime_overhead", "profiler"]
TWINS = [
    Twin("threads", "slow_thread", ["imbalance"]),
    Twin("threads", "moving_thread", ["imbalance"]),
    Twin("threads", "triangular_loop", ["imbalance"], 2),
    Twin("ranks", "slow_rank", ["imbalance"]),
    Twin("ranks", "moving_rank", ["imbalance"]),
    Twin("ranks", "halo", ["imbalance"]),
    Twin("threads", "serial_code", ["serial"]),
    Twin("threads", "single", ["serial"]),
    Twin("ranks", "one_writer", ["serial"]),
    Twin("threads", "chain_of_tasks", ["critical_path"]),
    Twin("ranks", "token_ring", ["critical_path"]),
    Twin("threads", "critical", ["contention"]),
    Twin("ranks", "large_messages", ["communication"], 2),
    Twin("threads", "short_regions", OVERHEAD, 2),
    Twin("threads", "short_tasks", OVERHEAD, 2),
    Twin("threads", "shared_core", ["stalled_workers"], 2),
    Twin("device", "slow_host", ["device_starved"]),
    Twin("device", "copies", ["device_transfer"]),
    Twin("functions", "tiny_function", ["profiler"], 1, ["--mca", "profile_exclude", "compute"]),
    Twin("functions", "tiny_function", ["profiler"], 1, ["--mca", "profile_budget", "2%"]),
]
BACKENDS = {"threads": "ompt", "functions": "ompt", "ranks": "mpi", "device": "opencl"}
FLAGS: Dict[str, List[str]] = {
    "threads": ["-fopenmp"],
    "functions": ["-fopenmp", "-finstrument-functions"],
    "ranks": [],
    "device": ["-lOpenCL"],
}


def build(folder: str, compiler: str, source: str) -> Optional[Path]:
    """Gives None if the compiler, the backend or what the program needs is missing."""
    output = Path(folder, f"{source}-{compiler}")
    command = "mpicc" if source == "ranks" else compiler
    if output.exists():
        return output
    backend = BUILD / f"lib/libparsec_prof_{BACKENDS[source]}.so"
    if not (shutil.which(command) and backend.exists()):
        return None
    result = subprocess.run(
        ["env", f"OMPI_CC={compiler}", f"MPICH_CC={compiler}", command, "-g", "-O2",
         str(Path(__file__).with_name(f"{source}.c")), "-o", str(output), *FLAGS[source]])
    return None if result.returncode else output


def diagnose(twin: Twin, executable: Path, is_repaired: bool) -> Any:
    words: List[Word] = ["run", "--no-report", "-o", executable.parent / "twin"]
    words += [*(twin.remedy if is_repaired else []), "--", executable, twin.case]
    words += ["repaired"] if is_repaired else []
    env = {**ENVIRONMENT, "OMP_NUM_THREADS": str(twin.workers)}
    if twin.source == "ranks":
        run("mpirun", "-n", twin.workers, program("parsec-prof"), *words, env=env)
    else:
        run("parsec-prof", *words, env=env)
    traces = sorted(executable.parent.glob("twin-*.prof"))
    result = json.loads(run("parsec-prof", "report", "--json", *traces).output)
    for trace in traces:
        trace.unlink()
    return result


def predicted_share(twin: Twin, result: Any) -> float:
    gains = [f["gain_ns"] or 0 for f in result["findings"] if f["cause"] in twin.causes]
    return float(sum(gains) / result["elapsed_ns"])


def compare(twin: Twin, compiler: str, executable: Path) -> None:
    runs = in_turn({"flawed": partial(diagnose, twin, executable, False),
                    "repaired": partial(diagnose, twin, executable, True)}, ROUNDS)
    before, after = (median(result["elapsed_ns"] for result in runs[name]) for name in runs)
    predicted = 100 * median(predicted_share(twin, result) for result in runs["flawed"])
    measured = 100 * (1 - after / before)
    label = f"{twin.causes[0]:<17}{twin.case:<16}{compiler:<6}{predicted:>10.1f}{measured:>10.1f}"
    show(label, [round(abs(predicted - measured), 1)], TARGET)
    if twin.remedy:
        print(f"  repaired by {' '.join(twin.remedy)}")
    others = [result["bound"] for result in runs["flawed"] if result["bound"] not in twin.causes]
    if others:
        print(f"  the verdict of {len(others)} of {ROUNDS} runs: {', '.join(sorted(set(others)))}")


def main() -> None:
    print(f"{'cause':<17}{'case':<22}{'predicted':>10}{'measured':>10}{'difference':>11}")
    with scratch() as folder:
        for twin in (twin for twin in TWINS if twin.case in sys.argv[2:] or not sys.argv[2:]):
            for compiler in ("gcc", "clang"):
                executable = build(folder, compiler, twin.source)
                if executable:
                    compare(twin, compiler, executable)
                else:
                    print(f"left out: {twin.case} cannot be built with {compiler}")


if __name__ == "__main__":
    main()
