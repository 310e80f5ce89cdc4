"""Finds the built programs and the reference traces, and runs programs in a clean environment."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PARSEC_PROF_BUILD", ROOT / "build")).resolve()
SHARED = ROOT.parent / "shared"
LAUNCHER_PREFIXES = ("PARSEC_MCA_", "OMPI_COMM_", "PMI_", "PMIX_", "SLURM_", "PALS_", "FLUX_")

needs_shared = pytest.mark.skipif(
    not (SHARED / "traces").is_dir(), reason="the reference traces are absent"
)
CLOCK = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")
needs_cycles = pytest.mark.skipif(
    not CLOCK.exists() or CLOCK.read_text().strip() not in ("tsc", "arch_sys_counter"),
    reason="joint records need the cycle counter",
)


def program(name):
    """The path of a program that we built; any other name is left for PATH."""
    for folder in ("bin", "tests", "examples"):
        if (BUILD / folder / name).is_file():
            return str(BUILD / folder / name)
    return str(name)


def environment(extra=None):
    clean = {k: v for k, v in os.environ.items() if not k.startswith(LAUNCHER_PREFIXES)}
    return {**clean, "HOME": os.getcwd(), **{k: str(v) for k, v in (extra or {}).items()}}


def run(name, *args, status=0, env=None, timeout=300, **options):
    """Runs a program to its end and checks its exit status, unless `status` is None."""
    result = subprocess.run(
        [program(name), *map(str, args)],
        env=environment(env),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        **options,
    )
    assert status in (None, result.returncode), f"exit {result.returncode}\n{result.stderr}"
    return result
