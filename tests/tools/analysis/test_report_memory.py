"""The report's memory for each task, on a program whose tasks are interrupted."""

from pathlib import Path

import pytest
from harness import program, run
from scenes import needs


def tasks_and_peak(n):
    name = f"fibonacci{n}"
    tasks = int(run("report_fibonacci", n, env={"PARSEC_MCA_profile_filename": name}).stdout)
    measured = run("/usr/bin/time", "-f", "%M", program("parsec-prof"), "report", f"{name}-0.prof")
    assert f"{tasks:,} tasks" in " ".join(measured.stdout.split())
    return tasks, 1024 * int(measured.stderr.split()[-1])


@needs("/usr/bin/time")
def test_a_recursive_program_takes_at_most_64_bytes_a_task():
    if b"__asan_init" in Path(program("parsec-prof")).read_bytes():
        pytest.skip("the sanitizer's own memory would count")
    (few, small), (many, large) = tasks_and_peak(27), tasks_and_peak(29)
    assert (large - small) / (many - few) <= 64
