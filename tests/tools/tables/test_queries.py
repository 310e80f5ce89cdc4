"""Runs the questions of docs/queries.md from the page, and compares SQL's answers with pandas'."""

import json
import re
import shlex

import pytest
from converted import each_pandas, with_pandas
from harness import ROOT, run
from test_sinks import pytestmark  # noqa: F401


def blocks(language):
    page = (ROOT / "docs/queries.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.M | re.S)


@each_pandas
def test_both_languages_give_the_same_answers(python):
    if run(python, "-c", "import h5py", status=None).returncode:
        pytest.skip(f"{python} lacks h5py")
    for line in blocks("sh")[0].splitlines():
        run(*shlex.split(line.removeprefix("build/examples/")))
    in_sql = [json.loads(run("sqlite3", "-bail", "-json", "run.sqlite", query).stdout)
              for query in blocks("sql")]
    start, *questions = blocks("python")
    keep = "result.append(answer.reset_index().astype(object).values.tolist())\n"
    in_pandas = with_pandas(python, "import sys\nsys.dont_write_bytecode = True\n"
                            f"sys.path.insert(0, {str(ROOT / 'contrib/python')!r})\nresult = []\n"
                            + start + "".join(question + keep for question in questions))
    assert len(in_sql) == len(in_pandas) == 5
    for rows, expected in zip(in_sql, in_pandas):
        assert [list(row.values()) for row in rows] == [pytest.approx(row) for row in expected]

    # What is known of a factorisation of 8 by 8 tiles.
    path, steps, waits, inputs, outliers = in_sql
    report = json.loads(run("parsec-prof", "report", "--json", "cholesky-0.prof").stdout)
    assert sum(row["time"] for row in path) == report["critical_path_ns"]
    assert [row["tasks"] for row in steps] == [21, 15, 10, 6, 3, 1]
    assert {row["name"] for row in waits} == {"POTRF", "TRSM", "SYRK", "GEMM"}
    assert sum(row["tasks"] for row in inputs) == 56
    assert len(outliers) == 5 and outliers[-1]["slowdown"] >= 1
