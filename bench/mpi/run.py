"""What MPI's common calls cost, alone and under `parsec-prof run`."""

from typing import Dict

import common

CASES = {
    "blocking": "MPI_Send, MPI_Recv",
    "nonblocking": "MPI_Irecv, MPI_Isend, MPI_Waitall",
    "allreduce": "MPI_Allreduce",
    "test": "MPI_Test that fails",
    "iprobe": "MPI_Iprobe that fails",
}
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def measure(is_recorded: bool) -> Dict[str, float]:
    with common.scratch() as folder:
        launcher = [common.program("parsec-prof"), "run", "-o", f"{folder}/trace", "--"]
        words = [*(launcher if is_recorded else []), common.program("bench_mpi")]
        return common.pairs(common.run("mpirun", "-n", 1, *words, env=AS_ROOT).output)


def main() -> None:
    if not (common.BUILD / "bench/bench_mpi").exists():
        print("skipped: the mpi backend is missing")
        return
    runs = common.in_turn({"alone": lambda: measure(False), "recorded": lambda: measure(True)}, 3)
    for case, label in CASES.items():
        for way, figures in runs.items():
            common.show(f"ns a call, {way}: {label}", [run[case] for run in figures])


if __name__ == "__main__":
    main()
