"""Spin checks the ring's protocol, and finds the fault when two of its steps are exchanged."""

import re
import shutil

import pytest

from harness import ROOT, run

pytestmark = pytest.mark.skipif(not shutil.which("spin"), reason="Spin is not installed")


def verify(*defines):
    shutil.copy(ROOT / "tests/parsec_prof/recorder/ring.pml", ".")
    run("spin", *defines, "-a", "ring.pml")
    run("cc", "-O1", "-w", "-DSAFETY", "-DCOLLAPSE", "-o", "pan", "pan.c")
    output = run("./pan", "-n", status=None).stdout
    return int(re.search(r"errors: (\d+)", output)[1]), output


def test_no_record_is_lost_doubled_or_invented():
    errors, output = verify()
    assert errors == 0, output
    assert "not completed" not in output and "too small" not in output
    assert float(re.search(r"([\d.e+]+) states, stored", output)[1]) > 10_000


@pytest.mark.parametrize("steps", ["COMMIT", "OPEN", "READ", "CONSUME"])
def test_exchanged_steps_fail(steps):
    errors, output = verify(f"-DSWAP_{steps}")
    assert errors == 1 and "assertion violated" in output
