"""One workload recorded by us, OTF2, LTTng-UST and FxT in turn, each set up to lose nothing.

Usage: [PEERS="WORD..."] run.py BUILD [WORD...]. Words narrow the run; of a kind that no word
names, everything is run.

    events tasks   seq random   bare payload   one all    the workload, and its threads
    clock off auto on otf2 lttng fxt                      tracers; off, auto and on are ours
    cost tail size                                        passes
    rounds=N scale=X                                      more rounds, or longer runs

"clock" only reads the cycle counter: it is the least that a tracer can cost.
"""

import itertools
import os
import statistics
import sys
import tempfile
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Dict, List, NamedTuple, Optional, Sequence

import lttng
from common import BUILD, Word, folder_bytes, in_turn, pairs, program, run, scratch, show

Figures = Dict[str, float]
Table = Dict[str, Dict[str, List[float]]]  # by tracer, then by figure, one value for each round

CORES = len(os.sched_getaffinity(0))
OURS = ("off", "auto", "on")
PEERS = {"otf2": "libotf2-trace-dev", "lttng": "liblttng-ust-dev", "fxt": "libfxt-dev"}
NAMES = {"clock": "a bare clock read", "off": "ours, compression off", "auto": "ours, auto",
         "on": "ours, compression on", "otf2": "OTF2", "lttng": "LTTng-UST", "fxt": "FxT"}
AXES = (("events", "tasks"), ("seq", "random"), ("bare", "payload"), ("one", "all"))
PASSES = ("cost", "tail", "size")
COLUMNS = {"caller": "caller, ns", "reads": "clock reads", "cpu": "total CPU, ns",
           "tail": "99.99%, ns", "bytes": "bytes", "mb": "peak MB"}
# Spans for each thread. Back to back, more than four threads share out what four would record.
SPANS = {("events", "cost"): 1_000_000, ("events", "tail"): 250_000,
         ("tasks", "cost"): 160_000, ("tasks", "tail"): 100_000, ("tasks", "plain"): 60_000}


class Workload(NamedTuple):
    pace: str
    ids: str
    payload: str
    cores: str

    @property
    def threads(self) -> int:
        return 1 if self.cores == "one" else CORES

    def __str__(self) -> str:
        return ", ".join([
            "1 µs tasks" if self.pace == "tasks" else "back to back",
            "sequential ids" if self.ids == "seq" else "random ids",
            *(["32-byte payload"] if self.payload == "payload" else []),
            "1 thread" if self.threads == 1 else f"{self.threads} threads",
        ])


def executable(tracer: str) -> str:
    return f"bench_peers_{'ours' if tracer in OURS else tracer}"


def check(tracer: str, folder: Path, recorded: float) -> None:
    if tracer == "lttng":
        found: float = lttng.count(folder)
    else:
        found = pairs(run(executable(tracer), folder, "count").output)["events"]
    if found != recorded:
        sys.exit(f"{NAMES[tracer]}: {recorded:.0f} events were recorded, but {found:.0f} read back")


def warm_pages(folder: Path, size: int) -> None:
    """Writes and deletes a file. A virtual machine hands free pages back to its host, and the first
    write to such a page is slow enough to double the cost of a tracer with large traces."""
    megabyte = bytes(1 << 20)
    with tempfile.TemporaryFile(dir=folder) as file:
        for _ in range(8 + (size >> 20)):
            file.write(megabyte)


@dataclass
class Bench:
    tracers: Sequence[str]
    passes: Sequence[str]
    rounds: int
    scale: float
    daemon: Optional[lttng.Daemon]
    last_size: Dict[str, int] = field(default_factory=dict)  # of each tracer's trace

    def record(self, tracer: str, load: Workload, mode: str, read_back: bool = False) -> Figures:
        """One run of one tracer, with every figure for each event."""
        spans = SPANS[load.pace, mode] * self.scale
        if load.pace == "events":
            spans *= min(1, 4 / load.threads)
        daemon = self.daemon if tracer == "lttng" else None
        # No peer describes the machine. That takes us milliseconds, once: see bench/record.
        ours = {"PARSEC_MCA_profile_compression": tracer, "PARSEC_MCA_profile_topology": "off"}
        env = ours if tracer in OURS else {}
        with scratch() as name:
            folder = Path(name)
            command: List[Word] = [program(executable(tracer)), folder, mode, *load[:3],
                                   load.threads, max(int(spans), 1024)]
            with daemon.session(folder) if daemon else nullcontext(lttng.Usage()) as daemons:
                if daemon:
                    command, env = daemon.enter() + command, daemon.env
                if mode == "cost":
                    warm_pages(folder, self.last_size.get(tracer, 0))
                result = run("env", *command, env=env)
            figures = pairs(result.output)
            self.last_size[tracer] = folder_bytes(folder)
            figures["bytes"] = self.last_size[tracer] / figures["events"]
            if read_back and tracer != "clock":
                check(tracer, folder, figures["events"])
        for key in ("cpu", "helpers"):
            figures[key] += daemons.cpu_ns / figures["events"]
        # Another program's use of the core is not the tracer's cost, and among tasks would drown
        # it. The tracer's own threads displace the caller only where no core is spare, and for no
        # longer than they run.
        displaced = min(figures["displaced"], figures["helpers"]) if load.threads == CORES else 0
        caller = figures["on_cpu"] + figures["waiting"] + displaced
        return {**figures, "caller": caller, "reads": caller / figures["clock"],
                "mb": result.peak_mb + daemons.mb}

    def measure(self, load: Workload) -> Table:
        table: Table = {tracer: {} for tracer in self.tracers}

        def take(mode: str, keys: Sequence[str], rounds: int, read_back: bool = False) -> None:
            jobs = {tracer: partial(self.record, tracer, load, mode, read_back)
                    for tracer in self.tracers if (tracer, mode) != ("clock", "plain")}
            for tracer, runs in in_turn(jobs, rounds).items():
                for key, figures in itertools.product(keys, runs):
                    table[tracer].setdefault(key, []).append(figures[key])

        fewer = (self.rounds + 1) // 2
        # The untraced slices between tasks leave gaps in time, so sizes take a run of their own.
        if "cost" in self.passes or ("size" in self.passes and load.pace == "events"):
            keys = ["caller", "reads", "cpu", "mb", *(["bytes"] if load.pace == "events" else [])]
            # Large traces get a round that is not counted, which sizes warm_pages().
            counted = load.pace == "tasks"
            take("cost", keys if counted else [], 1, read_back=True)
            take("cost", keys, self.rounds - counted)
        if "size" in self.passes and load.pace == "tasks":
            take("plain", ["bytes"], fewer)
        if "tail" in self.passes:
            take("tail", ["tail"], fewer)
        return table


def number(value: float) -> str:
    decimals = sum(abs(value) < limit for limit in (99.95, 9.995))
    return f"{value:,.{decimals}f}"


def median(values: Optional[Sequence[float]]) -> str:
    return number(statistics.median(values)) if values else ""


def spread(values: Optional[Sequence[float]]) -> str:
    if not values or len(values) == 1:
        return median(values)
    return f"{median(values)} ({number(min(values))}..{number(max(values))})"


def print_figures(table: Table) -> None:
    print(f"{'':<23}" + "".join(f"{title:<23}" for title in COLUMNS.values()).rstrip())
    for tracer, figures in table.items():
        cells = [spread(figures.get(key)) for key in COLUMNS]
        print(f"{NAMES[tracer]:<23}" + "".join(f"{cell:<22} " for cell in cells).rstrip())


def over_best_peer(table: Table, tracer: str, key: str) -> List[float]:
    """Our figure over the lowest of the peers' in the same round."""
    peers = [table[peer].get(key, []) for peer in PEERS if peer in table]
    ours = table.get(tracer, {}).get(key, [])
    return [value / min(others) for value, others in zip(ours, zip(*peers))]


def print_targets(load: Workload, table: Table) -> None:
    def line(label: str, values: Optional[Sequence[float]], **target: Optional[float]) -> None:
        if values:
            show(f"  {label}", values, **target)

    for tracer in ("off", "auto"):
        name, figures = NAMES[tracer], table.get(tracer, {})
        line(f"{name}: caller / a clock read", figures.get("reads"),
             at_most=1.2 if load.threads < CORES else None)
        line(f"{name}: the fastest peer's caller / ours",
             [1 / ratio for ratio in over_best_peer(table, tracer, "caller")], at_least=1.5)
        line(f"{name}: total CPU / the lowest peer's", over_best_peer(table, tracer, "cpu"),
             at_most=1 if tracer == "off" else None)
    if load[:3] == ("tasks", "seq", "bare"):
        for tracer in OURS:
            line(f"{NAMES[tracer]}: bytes per event", table.get(tracer, {}).get("bytes"), at_most=2)


def print_markdown(tables: Dict[Workload, Table]) -> None:
    """Every figure for the plainest tasks, then the two costs for every workload."""
    def row(*cells: str) -> None:
        print("| " + " | ".join(cells) + " |")

    def head(*titles: str) -> None:
        print()
        row(*titles)
        row("---", *["---:"] * (len(titles) - 1))

    first = min(tables, key=lambda load: load.pace != "tasks")
    head(str(first), *COLUMNS.values())
    for tracer, figures in tables[first].items():
        row(NAMES[tracer], *(median(figures.get(key)) for key in COLUMNS))
    tracers = [tracer for tracer, figures in tables[first].items()
               if tracer not in ("clock", "on") and "cpu" in figures]
    if tracers:
        head("ns per event: caller / total CPU", *(NAMES[tracer] for tracer in tracers))
        for load, table in tables.items():
            row(str(load), *(f"{median(table[t]['caller'])} / {median(table[t]['cpu'])}"
                             for t in tracers))


def is_present(tracer: str) -> bool:
    reason = None
    if not (BUILD / "bench" / executable(tracer)).exists():
        reason = f"{executable(tracer)} is not built"
        if tracer in PEERS:
            reason += f"; it needs {PEERS[tracer]} (scripts/setup peers), then cmake again"
    elif tracer == "lttng":
        reason = lttng.obstacle()
    if reason:
        print(f"{NAMES[tracer]} is left out: {reason}")
    return not reason


def main() -> None:
    words = sys.argv[2:] or os.environ.get("PEERS", "").split()
    options = {"rounds": "5", "scale": "1", **dict(w.split("=", 1) for w in words if "=" in w)}
    unknown = {word for word in words if "=" not in word}.difference(NAMES, PASSES, *AXES)
    if unknown or len(options) != 2:
        sys.exit(__doc__)

    def chosen(kind: Sequence[str]) -> Sequence[str]:
        return [word for word in kind if word in words] or kind

    tracers = [tracer for tracer in chosen(list(NAMES)) if is_present(tracer)]
    tables = {}
    with ExitStack() as stack:
        daemon = stack.enter_context(lttng.daemon()) if "lttng" in tracers else None
        bench = Bench(tracers, chosen(PASSES), int(options["rounds"]), float(options["scale"]),
                      daemon)
        print("Figures are for one event: the median of the rounds, and their range.\n"
              "Setting up is not counted, and closing is. Ours runs with profile_topology=off.")
        for load in itertools.starmap(Workload, itertools.product(*map(chosen, AXES))):
            print(f"\n{load}", flush=True)
            tables[load] = bench.measure(load)
            print_figures(tables[load])
            print_targets(load, tables[load])
    print_markdown(tables)


main()
