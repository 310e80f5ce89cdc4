"""Stands in for PaRSEC's module of this name, so that its scripts convert traces with prof2h5.

It takes traces of either format. read() returns an object of PaRSEC's own module
parsec_trace_tables, which is plain Python and comes with the scripts.
"""

from __future__ import annotations

import importlib
import os
import shutil
import subprocess
import sys
import tempfile
from typing import Any, Iterable, Mapping, Optional, Union

import pandas as pd

Path = Union[str, "os.PathLike[str]"]
INCOMPLETE = 3  # prof2h5's exit code when it has converted a trace that is not whole


def read(filenames: Union[Path, Iterable[Path]], report_progress: bool = False,
         skeleton_only: bool = False, multiprocess: Union[bool, int] = False,
         add_info: Optional[Mapping[str, Any]] = None, version: int = 1) -> Any:
    """Returns the traces of one run as a ParsecTraceTables."""
    tables = importlib.import_module("parsec_trace_tables")
    with tempfile.TemporaryDirectory() as folder:
        converted = convert(filenames, os.path.join(folder, "trace.h5"), multiprocess=multiprocess,
                            report_progress=report_progress, add_info=add_info,
                            skeleton_only=skeleton_only, version=version)
        return tables.from_hdf(converted, skeleton_only=skeleton_only)


def convert(filenames: Union[Path, Iterable[Path]], out: Optional[Path] = None,
            unlink: bool = False, multiprocess: Union[bool, int] = True,
            force_reconvert: bool = True, validate_existing: bool = False, table: bool = False,
            append: bool = False, report_progress: bool = False,
            add_info: Optional[Mapping[str, Any]] = None, compress: tuple[str, int] = ("zlib", 1),
            skeleton_only: bool = False, version: int = 1) -> Optional[str]:
    """Converts the traces of one run to PTT tables, and returns the name of that file.

    Without `out`, that is the first trace's name and ".h5". `unlink` deletes the traces if they
    were whole. `validate_existing`, `table` and `append` have
    no effect, and the compression is always zlib's.
    """
    given = [filenames] if isinstance(filenames, (str, os.PathLike)) else filenames
    traces = [os.fspath(name) for name in given]
    if not traces:
        return None
    if len(traces) == 1 and traces[0].endswith(".h5") and not force_reconvert:
        return str(traces[0])
    output = os.fspath(out) if out is not None else f"{min(traces)}.h5"
    if not force_reconvert and is_newer(output, traces):
        return output
    flags = ["--ptt-version", str(version), "--complevel", str(compress[1]), "--output", output]
    if multiprocess is not True:
        flags += ["--threads", str(max(int(multiprocess), 1))]
    if report_progress:
        flags.append("--report-progress")
    # Scripts read each rank's skeleton by itself, to which the other ranks are missing.
    is_whole = run_prof2h5([*flags, "--", *traces], quietly=skeleton_only)
    if add_info:
        add_information(output, add_info)
    if unlink and is_whole:
        for trace in traces:
            os.unlink(trace)
    return output


def is_newer(output: str, traces: Iterable[str]) -> bool:
    return os.path.exists(output) and all(
        os.path.getmtime(output) >= os.path.getmtime(trace) for trace in traces)


def run_prof2h5(arguments: list[str], quietly: bool) -> bool:
    """Returns whether the traces were whole."""
    program = shutil.which("prof2h5")
    if program is None:
        raise FileNotFoundError("pbt2ptt needs parsec_prof's program prof2h5 on the PATH")
    done = subprocess.run([program, *arguments], stderr=subprocess.PIPE, text=True,
                          errors="replace", check=False)
    if done.returncode not in (0, INCOMPLETE):
        raise ValueError(done.stderr.strip())
    if not quietly:
        sys.stderr.write(done.stderr)
    return done.returncode == 0


def add_information(path: str, pairs: Mapping[str, Any]) -> None:
    with pd.HDFStore(path, "a") as store:
        store["information"] = pd.Series({**store["information"].to_dict(), **pairs}, dtype=object)
        nodes = store["nodes"]
        store["nodes"] = nodes.assign(**{key: [value] * len(nodes) for key, value in pairs.items()})
