"""What a region costs beside a plain event, and an excluded event beside a recorded one."""

import sys
from typing import Dict

from common import pairs, run, scratch, show

SPANS = 5_000_000
RECORDED_LOADS = 6
REGIONS = {
    "literal": "PARSEC_PROF_REGION_BEGIN and _END",
    "scope": "PARSEC_PROF_REGION",
    "named": "parsec_prof_region_begin and _end",
}
EVENTS = {"plain": "parsec_prof_begin and _end", "hooks": "task hooks", **REGIONS}


def measure(traced: bool) -> Dict[str, float]:
    with scratch() as folder:
        env = {"PARSEC_MCA_profile_filename": f"{folder}/bench" if traced else "<none>",
               "PARSEC_MCA_profile_exclude": "out*"}
        figures = pairs(run("bench_regions", SPANS, env=env).output)
    if figures["recorded_loads"] != RECORDED_LOADS * traced:
        sys.exit(f"the events of {figures['recorded_loads']} loads were recorded")
    return figures


def main() -> None:
    runs = [measure(True) for _ in range(5)]
    show("a plain event, ns", [r["plain"] for r in runs])
    for name, label in REGIONS.items():
        show(f"{label} / a plain event", [r[name] / r["plain"] for r in runs], 1.3)
    show("    the same with a name of 23 bytes", [r["long_named"] / r["plain"] for r in runs], 1.3)
    for name, label in EVENTS.items():
        show(f"excluded / recorded: {label}", [r[name + "_out"] / r[name] for r in runs], 0.25)
    show("a region with nothing listening / a plain event",
         [measure(False)["literal"] / r["plain"] for r in runs])


main()
