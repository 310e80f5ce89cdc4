"""The size of a real PaRSEC run when our recorder packs and deflates the same events."""

import sys
from collections import Counter
from pathlib import Path
from typing import List

from common import folder_bytes, pairs, run, scratch, show, unpack_reference


def replay(traces: List[Path], folder: Path, compression: str) -> float:
    """Records the traces again and checks that they read the same. Returns their size in MB."""
    folder.mkdir()
    env = {"PARSEC_MCA_profile_filename": f"{folder}/allreduce",
           "PARSEC_MCA_profile_compression": compression}
    counts: "Counter[str]" = Counter()
    for trace in traces:
        counts.update(pairs(run("bench_replay", trace, len(traces), env=env).output))
        counts.update(pairs(run("bench_replay_compare", trace, folder / trace.name).output))
    if not 0 < counts["events"] == 2 * counts["spans"] + counts["unpaired"]:
        sys.exit(f"not every event was compared: {dict(counts)}")
    print(f"compression {compression}: {counts['spans']:,.0f} spans read back equal, "
          f"in {folder_bytes(folder) / counts['events']:.2f} bytes per event")
    return folder_bytes(folder) / 1e6


def main() -> None:
    with scratch() as name:
        traces = unpack_reference("allreduce", Path(name))
        if not traces:
            return
        original = folder_bytes(Path(name)) / 1e6
        packed, deflated = (replay(traces, Path(name, mode), mode) for mode in ("off", "on"))
    show("allreduce in PaRSEC's format, MB", [original])
    show("allreduce packed, MB", [packed])
    show("allreduce packed and deflated, MB", [deflated], 2)


main()
