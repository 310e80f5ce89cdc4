"""What the converter's tests share: running it, and reading what it wrote."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

from harness import BUILD, SHARED, run

needs_prof2h5 = pytest.mark.skipif(
    not (BUILD / "bin" / "prof2h5").exists(), reason="prof2h5 was not built"
)

NEW_PYTHON = os.environ.get("PARSEC_PROF_NEW_PYTHON")

# Runs a test with the system's pandas, and with a current one.
each_pandas = pytest.mark.parametrize("python", [
    pytest.param(sys.executable, id="system"),
    pytest.param(NEW_PYTHON, id="current", marks=pytest.mark.skipif(
        not NEW_PYTHON, reason="PARSEC_PROF_NEW_PYTHON is not set")),
])


def convert(*args, output="out.h5", status=0):
    """Runs prof2h5, and opens its output."""
    run("prof2h5", "-o", output, *args, status=status)
    return h5py.File(output, "r")


def reference(name):
    return sorted((SHARED / "traces" / name).glob("*.prof"))


def rows(table, *columns):
    """Some columns of a table as tuples, with text decoded."""
    return [
        tuple(v.decode() if isinstance(v, bytes) else v.item() for v in (row[c] for c in columns))
        for row in table[:]
    ]


def contents(path):
    """Every dataset of a file, in a form that can be compared."""
    found = {}

    def visit(name, node):
        if isinstance(node, h5py.Dataset):
            data = node[0] if h5py.check_vlen_dtype(node.dtype) else node[()]
            found[name] = (node.dtype, node.shape, data.tobytes() if node.shape else bytes(data))

    with h5py.File(path, "r") as file:
        file.visititems(visit)
    return found


def with_pandas(python, script):
    """Runs a script that has numpy as np and pandas as pd, and returns its `result`."""
    before = "import pickle, warnings, numpy as np, pandas as pd, tables\n" \
        "warnings.simplefilter('error')\n" \
        "warnings.simplefilter('ignore', tables.NaturalNameWarning)\n"
    after = "\nwith open('result', 'wb') as f: pickle.dump(globals().get('result'), f, 4)\n" \
        "for f in list(tables.file._open_files.handlers): f.close()"
    done = subprocess.run([python, "-c", before + script + after], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return pickle.loads(Path("result").read_bytes())
