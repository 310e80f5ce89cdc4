"""What an event costs through PaRSEC's interface, beyond the native call."""

import statistics
from typing import Dict, List, Tuple

import common

CASES = {
    "plain": "no payload",
    "payload": "24-byte payload",
    "task": "a PaRSEC task, filled by a function",
    "default": "the thread's default stream",
}


def measure() -> Dict[str, Tuple[float, float]]:
    """For each case, the median extra nanoseconds per event, and the median ratio."""
    with common.scratch() as folder:
        output = common.run("bench_dropin", f"{folder}/trace").output
    turns: Dict[str, List[Tuple[float, float]]] = {case: [] for case in CASES}
    for line in output.splitlines():
        case, dropin, native = line.split()
        turns[case].append((float(dropin), float(native)))
    return {
        case: (statistics.median(d - n for d, n in pairs),
               statistics.median(d / n for d, n in pairs))
        for case, pairs in turns.items()
    }


def main() -> None:
    runs = [measure() for _ in range(3)]
    for case, label in CASES.items():
        common.show(f"drop-in - native, ns: {label}", [run[case][0] for run in runs], at_most=2)
        common.show(f"drop-in / native: {label}", [run[case][1] for run in runs])


if __name__ == "__main__":
    main()
