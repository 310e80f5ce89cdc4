"""prof2h5: its speed beside gzip -1, and how its time and memory grow with the input.

Usage: run.py BUILD [PART...], where the parts are the keys of PARTS.
"""

import sys
import zlib
from functools import partial
from pathlib import Path
from typing import Callable, Dict

import h5py

from common import BUILD, Run, Word, in_turn, program, run, scratch, show, unpack_reference

MEMORY_MB = 128
HAS_MPI = (BUILD / "bin" / "prof2h5-mpi").exists()
OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
}


def convert(folder: Path, *flags: Word) -> Run:
    (folder / "out.h5").unlink(missing_ok=True)
    return run("prof2h5", "-o", folder / "out.h5", *flags, folder)


def gzip(output: Path, *traces: Path) -> Run:
    output.unlink(missing_ok=True)
    return run("sh", "-c", 'gzip -1 -c "$@" > "$0"', output, *traces)


def check_rows(folder: Path, table: str, expected: int) -> None:
    with h5py.File(folder / "out.h5", "r") as file:
        if len(file[table]) != expected:
            sys.exit(f"/{table} has {len(file[table])} rows instead of {expected}")


def generate(parent: Path, workload: str, count: int, ranks: int = 1) -> Path:
    folder = parent / f"{workload}-{count}"
    folder.mkdir()
    run("convert_input", folder / "run", workload, count, ranks)
    return folder


def allreduce(folder: Path) -> None:
    traces = unpack_reference("allreduce", folder)
    if not traces:
        return
    runs = in_turn({
        "gzip": partial(gzip, folder / "out.gzip", *traces),
        "--ptt-version=1": partial(convert, folder, "--ptt-version=1"),
        "--ptt-version=2": partial(convert, folder, "--ptt-version=2"),
        "--threads=1": partial(convert, folder, "--threads=1"),
        "default": partial(convert, folder),
    })
    check_rows(folder, "events", 1_656_139)
    gzips = runs.pop("gzip")
    for name, ours in reversed(runs.items()):
        ratios = [one.seconds / other.seconds for one, other in zip(ours, gzips)]
        show(f"allreduce, {name}: time / gzip -1", ratios, 0.25 if name == "default" else None)
        show(f"allreduce, {name}: peak MB", [one.peak_mb for one in ours], MEMORY_MB)
    show("allreduce: output MB", [(folder / "out.h5").stat().st_size / 1e6], 7)


def tenfold(label: str, workload: str, count: int, flat: bool, parent: Path) -> Path:
    """Compares `count` spans with a tenth as many, and returns the larger trace's folder."""
    folders = generate(parent, workload, count // 10), generate(parent, workload, count)
    jobs = {"small": partial(convert, folders[0]), "large": partial(convert, folders[1])}
    runs = in_turn(jobs, rounds=3)
    pairs = list(zip(runs["small"], runs["large"]))
    show(f"{label}: time / a tenth's", [b.seconds / a.seconds for a, b in pairs], 12)
    if flat:
        show(f"{label}: memory / a tenth's", [b.peak_mb / a.peak_mb for a, b in pairs], 1.1)
    show(f"{label}: peak MB", [b.peak_mb for _, b in pairs], MEMORY_MB if flat else None)
    return folders[1]


def plain(parent: Path) -> None:
    folder = tenfold("20 million events", "plain", 10**7, True, parent)
    check_rows(folder, "events", 10**7)


def hard(parent: Path) -> None:
    folder = tenfold("long spans and 10 million links", "hard", 10**7, True, parent)
    check_rows(folder, "events", 10**7 + 1)
    check_rows(folder, "links", 10**7)
    check_rows(folder, "errors", 1)


def crossing(parent: Path) -> None:
    for workload, label in [("crossing", "1,000"), ("all-open", "all")]:
        folder = tenfold(f"1,000,000 crossing spans, {label} open", workload, 10**6, False, parent)
        check_rows(folder, "events", 10**6)


def digest(path: Path) -> Dict[str, int]:
    """A checksum of each dataset's values, since ISA-L does not always deflate them alike."""
    sums: Dict[str, int] = {}

    def visit(name: str, node: object) -> None:
        if isinstance(node, h5py.Dataset):
            sums[name] = zlib.crc32(node[...].tobytes())

    with h5py.File(path, "r") as file:
        file.visititems(visit)
    return sums


def spread(folder: Path, count: int) -> Run:
    """Runs prof2h5-mpi, whose output must be that of the last convert()."""
    output = folder / "mpi.h5"
    output.unlink(missing_ok=True)
    result = run("mpirun", "-n", count, program("prof2h5-mpi"), "-o", output, folder, env=OPEN_MPI)
    if digest(output) != digest(folder / "out.h5"):
        sys.exit(f"prof2h5-mpi on {count} processes differs from prof2h5")
    return result


def ranks(parent: Path) -> None:
    folder = generate(parent, "hard", 500, 4096)
    show("4,096 ranks, --ptt-version=1: peak MB", [convert(folder, "--ptt-version=1").peak_mb], 256)
    show("4,096 ranks: peak MB", [convert(folder).peak_mb], 256)
    check_rows(folder, "events", 501 * 4096)
    for count in (1, 2, 5) if HAS_MPI else ():
        spread(folder, count)
        print(f"4,096 ranks: prof2h5-mpi on {count} gives the same tables")


def mpi(parent: Path) -> None:
    if not HAS_MPI:
        print("mpi: skipped, as prof2h5-mpi was not built")
        return
    folder = generate(parent, "plain", 2 * 10**6, 16)
    convert(folder)
    runs = in_turn({str(count): partial(spread, folder, count) for count in (1, 2)}, 3)
    ratios = [two.seconds / one.seconds for one, two in zip(runs["1"], runs["2"])]
    show("prof2h5-mpi: time on 2 processes / on 1", ratios)


def types(parent: Path) -> None:
    folder = generate(parent, "types", 262_143)
    show("262,143 types with payloads: peak MB", [convert(folder).peak_mb])
    check_rows(folder, "infos", 262_143)


PARTS: Dict[str, Callable[[Path], None]] = {
    part.__name__: part for part in (allreduce, plain, hard, crossing, ranks, mpi, types)
}

if __name__ == "__main__":
    for chosen in sys.argv[2:] or PARTS:
        with scratch() as place:
            PARTS[chosen](Path(place))
