"""Arguments that are easy to get wrong, or to mistake for something else."""

import json
import shutil

from harness import run
from reading import TASK, Script


def record(name, duration=100):
    script = Script()
    script.span(0, duration, (script.type("task", TASK), 0, 0))
    script.span(0, 10, (script.type("roleless", 0), 0, 0))
    script.write(name)


def test_diff_takes_a_name_that_is_also_the_program():
    record("before")
    record("after", 300)
    shutil.copy(shutil.which("true"), "after")
    result = json.loads(run("parsec-prof", "diff", "--json", "before", "after").stdout)
    assert result["b"]["elapsed_ns"] == 300 and result["b"]["lost_any"] is False


def test_a_type_without_a_role_is_no_class_beside_tasks():
    record("run")
    said = run("parsec-prof", "report", "--speedup", "roleless=2", ".", status=2).stderr
    assert said.rstrip().endswith("the trace has task")


def test_an_export_says_when_the_selection_is_empty():
    record("run")
    said = run("parsec-prof", "export", "-o", "a.dot", "--from", "1h", ".").stderr
    assert "that the selection keeps" in said and "no links" not in said
    assert not run("parsec-prof", "export", "-o", "a.csv", ".").stderr
