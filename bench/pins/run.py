"""What a task costs through the PINS hooks, in bare reads of the clock."""

from functools import partial
from typing import List, NamedTuple, Optional

from common import BUILD, in_turn, run, scratch, show


class Case(NamedTuple):
    label: str
    pins: str
    tasks: int
    target: Optional[float] = None
    kind: str = "plain"
    hooks: int = 1  # the figure is per hook if this is 2, and else per task


CASES: List[Case] = [
    Case("a hook with nothing listening", "none", 20_000_000, 0.1, hooks=2),
    Case("a task through task_profiler", "task_profiler", 20_000_000, 3),
    Case("the same with three parameters", "task_profiler", 20_000_000, kind="parameters"),
    Case("a task inside another, by enter and leave", "task_profiler", 20_000_000, kind="enter"),
    Case("the same by the four separate hooks", "task_profiler", 10_000_000, kind="suspend"),
    Case("a task through print_steals", "print_steals", 5_000_000),
    Case("a task through alperf", "alperf", 5_000_000),
    Case("a task through papi, with its default counters", "papi", 200_000),
]


def measure(case: Case) -> float:
    with scratch() as folder:
        records = case.pins in ("task_profiler", "papi")
        env = {
            "PARSEC_MCA_pins": case.pins,
            "PARSEC_MCA_profile_filename": f"{folder}/trace" if records else "<none>",
        }
        task, clock = map(float, run("bench_pins", case.tasks, case.kind, env=env).output.split())
    return task / case.hooks / clock


def main() -> None:
    has_papi = (BUILD / "lib/parsec_prof/pins_papi.so").exists()
    cases = [case for case in CASES if has_papi or case.pins != "papi"]
    results = in_turn({case.label: partial(measure, case) for case in cases})
    for case in cases:
        show(f"{case.label} / clock read", results[case.label], case.target)


if __name__ == "__main__":
    main()
