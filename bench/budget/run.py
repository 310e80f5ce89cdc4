"""How close profile_budget brings a finely annotated program to its untraced time."""

import json
import sys
from collections import Counter
from functools import partial
from typing import Dict

from common import BUILD, in_turn, pairs, run, scratch, show

STEPS = 2000
PROGRAMS = {"bench_budget": "Tiny functions that each wait for the one before",
            "bench_budget_independent": "Tiny functions that are independent",
            "bench_refine": "The first, with -finstrument-functions in place of regions",
            "bench_refine_independent": "The second, with -finstrument-functions"}
CALLS = {"weight": 8191, "residual": 3 * 8191, "blend": 2 * 8191}  # in each step
HOT_SPOTS = ("assemble", "solve", "smooth")


def compare_trace(path: str, own: Dict[str, float]) -> Dict[str, float]:
    """Checks the counts, and returns each hot spot's time in the trace over the program's own."""
    counts: "Counter[str]" = Counter()
    times: "Counter[str]" = Counter()
    for line in run("dbpreader", "dump", "--json", path).output.splitlines():
        item = json.loads(line)
        if item["item"] == "span" and item["type"] in (*CALLS, *HOT_SPOTS):
            counts[item["type"]] += 1
            times[item["type"]] += item["end"] - item["begin"]
        elif item["item"] == "gap" and item.get("type") in CALLS:
            counts[item["type"]] += item["count"]
    wanted = {name: STEPS * CALLS.get(name, 1) for name in (*CALLS, *HOT_SPOTS)}
    if counts != wanted:
        sys.exit(f"the trace counts {dict(counts)}, not {wanted}")
    return {f"{name} ratio": times[name] / 1e9 / own[name] for name in HOT_SPOTS}


def measure(program: str, traced: bool, budget: str = "none") -> Dict[str, float]:
    with scratch() as folder:
        env = {"PARSEC_MCA_profile_filename": f"{folder}/bench" if traced else "<none>",
               "PARSEC_MCA_profile_budget": budget}
        if traced and "refine" in program:
            env["LD_PRELOAD"] = str(BUILD / "lib/libparsec_prof_functions.so")
        result = run(program, STEPS, env=env)
        figures = pairs(result.output)
        if budget != "none":
            figures.update(compare_trace(f"{folder}/bench-0.prof", figures))
    return {**figures, "seconds": result.seconds}


def compare(program: str) -> None:
    results = in_turn({"untraced": partial(measure, program, False),
                       "budget": partial(measure, program, True, "1%"),
                       "full": partial(measure, program, True)})
    ratios = {name: [r["seconds"] / base["seconds"] for r, base in zip(runs, results["untraced"])]
              for name, runs in results.items()}
    show("untraced, nanoseconds for each call",
         [1e9 * r["seconds"] / STEPS / sum(CALLS.values()) for r in results["untraced"]])
    show("full tracing / untraced (the case calls for 3 or more)", ratios["full"])
    show("profile_budget 1% / untraced", ratios["budget"], 1.05)
    for name in HOT_SPOTS:
        show(f"    {name}: its time in the trace / by the program's clock",
             [r[f"{name} ratio"] for r in results["budget"]])


def main() -> None:
    for program, title in PROGRAMS.items():
        print(title)
        compare(program)


main()
