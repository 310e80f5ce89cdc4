"""How libdbpreader's time and memory grow with ten times the input, for each shape of trace."""

from functools import partial
from pathlib import Path

from common import in_turn, run, scratch, show

# The smaller number of spans, and whether memory must stay flat: open spans are held in memory.
SHAPES = {
    "plain": (2_000_000, True),
    "enclosed": (1_000_000, True),
    "linked": (1_000_000, True),
    "crossing": (100_000, False),
}


def measure(folder: Path, shape: str, count: int, is_flat: bool) -> None:
    jobs = {}
    for name, spans in (("small", count), ("large", 10 * count)):
        run("bench_many_spans", shape, spans,
            env={"PARSEC_MCA_profile_filename": str(folder / name)})
        jobs[name] = partial(run, "dbpreader", "check", folder / f"{name}-0.prof")
    results = in_turn(jobs, rounds=3)
    pairs = list(zip(results["small"], results["large"]))
    label = f"reading {10 * count:,} {shape} spans / a tenth:"
    show(f"{label} CPU", [large.cpu_seconds / small.cpu_seconds for small, large in pairs], 15)
    show(f"{label} memory", [large.peak_mb / small.peak_mb for small, large in pairs],
         1.2 if is_flat else None)


def main() -> None:
    for shape, (count, is_flat) in SHAPES.items():
        with scratch() as folder:
            measure(Path(folder), shape, count, is_flat)


if __name__ == "__main__":
    main()
