"""Parameters and ranks in real processes: their own command line, and a real mpirun."""

import json
import re
import shutil

import pytest
from harness import ROOT, program, run


def config(*args, **options):
    result = run("print_config", *args, **options)
    assert result.stderr == ""
    return json.loads(result.stdout)


def test_the_process_reads_its_own_command_line():
    found = config(
        "--mca", "profile_filename", "a b", "", "x" * 100_000, "--mca", "profile_label", "<app>",
        "--", "--mca", "profile_keep", 9,
        env={"PARSEC_MCA_profile_filename": "weaker", "PARSEC_MCA_profile_keep": 4},
    )
    assert (found["filename"], found["label"], found["keep"]) == ("a b", "print_config", 4)


def test_a_bad_value_is_one_line_on_standard_error():
    result = run("print_config", "--mca", "profile_overflow", "lose")
    assert result.stderr == (
        'parsec_prof: profile_overflow on the command line cannot be "lose": '
        "use block or drop. Going on with block\n"
    )
    assert json.loads(result.stdout)["drop"] == 0


@pytest.mark.skipif(not shutil.which("ompi_info"), reason="Open MPI is absent")
def test_mpirun_gives_ranks_and_one_id_for_each_run():
    run_ids = set()
    for _ in range(2):
        result = run("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 3,
                     program("print_config"),
                     "--mca", "profile_filename", "run", "--mca", "profile_ranks", "0,2")
        ranks = [json.loads(line) for line in result.stdout.splitlines()]
        assert sorted((r["rank"], r["nb_ranks"], r["filename"]) for r in ranks) == [
            (0, 3, "run"), (1, 3, ""), (2, 3, "run")
        ]
        (run_id,) = {r["run_id"] for r in ranks}
        run_ids.add(run_id)
    assert len(run_ids) == 2 and "" not in run_ids


def test_the_manual_gives_every_default():
    manual = (ROOT / "docs/parameters.md").read_text()
    documented = dict(re.findall(r"^\| `(\w+)` \| `?([^`|]*)`? ?\|", manual, re.MULTILINE))
    defaults = config()["defaults"]
    assert {name: documented.get(name) for name in defaults} == defaults
