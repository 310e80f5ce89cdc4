"""What the benchmarks share: running programs in turn, and printing ratios beside their targets.

scripts/bench puts this folder on the module path.
"""

import lzma
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Dict, List, Mapping, Optional, Sequence, TypeVar, Union

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
BUILD = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "build").resolve()

T = TypeVar("T")
Word = Union[str, int, Path]


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str


def program(name: str) -> str:
    """The path of a program that we built; any other name is left for PATH."""
    for folder in ("bench", "bin", "examples"):
        if (BUILD / folder / name).is_file():
            return str(BUILD / folder / name)
    return name


def run(name: str, *args: Word, env: Optional[Mapping[str, str]] = None, status: int = 0) -> Run:
    """Runs a program, which must exit with `status`. GNU time takes its peak memory, because a
    child of this process would start from ours."""
    with tempfile.NamedTemporaryFile("r") as usage:
        command = ["/usr/bin/time", "-o", usage.name, "-f", "%U %S %M", program(name)]
        start = time.perf_counter()
        result = subprocess.run(
            command + [str(arg) for arg in args],
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
        )
        seconds = time.perf_counter() - start
        if result.returncode != status:
            sys.exit(f"{name} exited with {result.returncode}:\n{result.stderr}")
        user, system, peak_kib = usage.read().split()[-3:]
    return Run(seconds, float(user) + float(system), int(peak_kib) * 1024 / 1e6, result.stdout)


def in_turn(jobs: Mapping[str, Callable[[], T]], rounds: int = 5) -> Dict[str, List[T]]:
    """Runs every job once a round, so that the machine's noise falls on all of them alike."""
    results: Dict[str, List[T]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            results[name].append(job())
    return results


def show(label: str, values: Sequence[float], at_most: Optional[float] = None,
         at_least: Optional[float] = None) -> None:
    """Prints the median of some figures with their range, and whether it meets its target."""
    median = statistics.median(values)
    spread = f"({min(values):.3g} to {max(values):.3g})" if len(values) > 1 else ""
    target = ""
    if at_most is not None:
        target = f"target {at_most:g}: {'met' if median <= at_most else 'MISSED'}"
    if at_least is not None:
        target = f"target at least {at_least:g}: {'met' if median >= at_least else 'MISSED'}"
    print(f"{label:<62}{median:>8.3g} {spread:<20}{target}".rstrip(), flush=True)


def scratch() -> "tempfile.TemporaryDirectory[str]":
    """A folder for traces, on the disk that holds the build."""
    return tempfile.TemporaryDirectory(dir=BUILD)


def pairs(output: str) -> Dict[str, float]:
    """The name=value pairs that a program printed."""
    return {name: float(value) for name, value in (pair.split("=") for pair in output.split())}


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def unpack_reference(name: str, folder: Path) -> List[Path]:
    """Unpacks a run of the reference traces into `folder`. Gives no file if they are absent."""
    for packed in (SHARED / "traces" / name).glob("*.xz"):
        (folder / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
    traces = sorted(folder.glob("*.prof"))
    if not traces:
        print(f"{name}: skipped, as the reference traces are absent")
    return traces
