"""How close parsec-prof refine brings an instrumented program to its untraced time."""

import csv
import json
import sys
from functools import partial
from typing import Dict

from common import ROOT, in_turn, pairs, program, run, scratch, show

SEARCH_STEPS = 1000  # few, as the first trace has every call
HOT_SPOTS = ("assemble", "solve", "smooth")


def measure(steps: int, name: str, traced: bool, filter_file: str = "") -> Dict[str, float]:
    """The run's seconds, and for a refined one each hot spot's time over the program's own."""
    if not traced:
        return {"seconds": run(name, steps).seconds}
    with scratch() as folder:
        result = run("parsec-prof", "run", "--no-report", "-o", f"{folder}/bench", "--mca",
                     "profile_filter_file", filter_file, "--", program(name), steps)
        figures = {"seconds": result.seconds}
        if filter_file:
            own = pairs(result.output)
            report = json.loads(run("parsec-prof", "report", "--json", folder).output)
            types = {row["name"]: row for row in report["types"]}
            for spot in HOT_SPOTS:
                if types.get(spot, {}).get("count") != steps:
                    sys.exit(f"the refined trace lacks calls of {spot}")
                figures[spot] = types[spot]["total_ns"] / 1e9 / float(own[spot])
        return figures


def study(name: str, steps: int, *definitions: str) -> None:
    """`steps` make a timed run of about a second, in which start-up is a small part."""
    with scratch() as folder:
        print(run("parsec-prof", "refine", "--budget", "2%", "--repetitions", 1, "-o", folder,
                  "--iterations", 3, "--", program(name), SEARCH_STEPS).output)
        compile_words = ["-O2", "-DBENCH_NO_REGIONS", *definitions,
                         str(ROOT / "bench/budget/program.c"), "-o"]
        run("gcc", *compile_words, f"{folder}/plain")
        run("gcc", *compile_words, f"{folder}/rebuilt", "-finstrument-functions",
            f"@{folder}/gcc.flags")
        found = f"{folder}/regions.filter"
        results = in_turn({"untraced": partial(measure, steps, name, False),
                           "refined": partial(measure, steps, name, True, found),
                           "plain": partial(measure, steps, f"{folder}/plain", False),
                           "rebuilt": partial(measure, steps, f"{folder}/rebuilt", True, found)})
        with open(f"{folder}/iterations.csv") as table:
            full = 1 + float(next(csv.DictReader(table))["overhead"])

    def compare(label: str, job: str, base: str, at_most: float = 0) -> None:
        show(label, [a["seconds"] / b["seconds"] for a, b in zip(results[job], results[base])],
             at_most or None)

    show("untraced, seconds", [r["seconds"] for r in results["untraced"]])
    show("full tracing / untraced (the case calls for 3 or more)", [full])
    compare("refine's filter / untraced", "refined", "untraced", 1.05)
    for spot in HOT_SPOTS:
        show(f"    {spot}: its time in the trace / by the program's clock",
             [r[spot] for r in results["refined"]])
    compare("rebuilt with refine's flag and traced / not instrumented", "rebuilt", "plain", 1.05)


def main() -> None:
    print("Tiny functions that each wait for the one before")
    study("bench_refine", 2000)
    print("\nTiny functions that are independent")
    study("bench_refine_independent", 1200, "-DBENCH_INDEPENDENT")


if __name__ == "__main__":
    main()
