"""The default of profile_max_size on a real disk of 16 MiB, which the program needs too."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import program, run

MIB = 1 << 20
SPANS = 600000
RECORD = f'"$0" {SPANS}'

pytestmark = pytest.mark.skipif(
    subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode != 0,
    reason="no mount namespace can be made here")


def result_of(mebibytes):
    return f"head -c {mebibytes * MIB} /dev/zero > result"


def on_small_disk(script, **settings):
    """Returns (written, dropped) of each process. The disk's files are copied to kept/."""
    for folder in ("disk", "kept"):
        Path(folder).mkdir()
    env = {f"PARSEC_MCA_profile_{name}": value for name, value in
           {"filename": "x", "compression": "off", **settings}.items()}
    result = run("unshare", "-rm", "sh", "-ec",
                 f"mount -t tmpfs -o size=16m none disk; cd disk; {script}; cp x-* ../kept",
                 program("bulky_host"), env=env)
    counts = [tuple(map(int, line.split())) for line in result.stdout.splitlines()]
    assert all(written + dropped == 2 * SPANS for written, dropped in counts)
    return counts


def kept_size():
    return sum(path.stat().st_size for path in Path("kept").iterdir())


def test_the_program_has_half_of_the_room_and_the_trace_says_what_it_lacks():
    (written, dropped), = on_small_disk(f"{RECORD}; {result_of(8)}")
    assert written > 0 and 6 * MIB < kept_size() <= 8 * MIB
    said = run("dbpreader", "check", "kept/x-0.prof", status=3).stderr
    assert re.search(f"could not write {dropped} events: .*profile_max_size", said)


def test_later_runs_never_fill_it():
    on_small_disk(f"for run in 1 2 3 4 5 6 7 8; do {RECORD}; done; {result_of(2)}")
    assert len(list(Path("kept").iterdir())) == 8


def test_ranks_share_the_half():
    counts = on_small_disk(
        f"for rank in 0 1 2 3; do PMI_RANK=$rank PMI_SIZE=4 {RECORD} & done; wait; {result_of(8)}")
    assert len(counts) == 4 and all(written > 0 for written, _ in counts)


def test_jobs_that_do_not_know_of_each_other_leave_room():
    counts = on_small_disk(f"for job in 1 2 3 4 5 6; do {RECORD} & done; wait; {result_of(6)}",
                           live_dir="none")
    assert len(counts) == 6


def test_none_takes_all_there_is():
    on_small_disk(RECORD, max_size="none")
    assert kept_size() > 14 * MIB
