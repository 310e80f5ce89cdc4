"""The export for Extra-P, read by the grammar in its manual, and by Extra-P where installed."""

import re
from pathlib import Path

import pytest
from harness import run
from report_tools import REGION, TASK, WAIT, Run

US = 1000


def make(name, n, ranks=1, slower=0, killed=False):
    """solve takes n * n us, and `slower` more. Only runs above 2 call the arrow."""
    trace = Run()
    main, solve, arrow = (trace.type(text, REGION) for text in ("main", "solve", "P::operator->()"))
    task, wait = trace.type("gemm", TASK), trace.type("barrier", WAIT)
    for rank in range(ranks):
        stream = trace.stream(rank)
        stream.span(main, 0, 2000 * US)
        stream.span(solve, US, (1 + n * n + slower) * US)
        if n > 2:
            stream.span(arrow, 1500 * US, 1501 * US)
        stream.span(task, 2100 * US, 2110 * US)
        stream.span(solve, 2101 * US, 2104 * US)
        stream.span(wait, 2200 * US, (2200 + ranks) * US)
    return trace.record(name, killed)


def export(*args, status=0):
    return run("parsec-prof", "export", "--format", "extrap", "-o", "out.txt", *args, status=status)


def read():
    """Returns the parameters, the points, and by path and metric the repetitions at each point."""
    parameters, points, data = [], [], {}
    for line in filter(None, Path("out.txt").read_text().splitlines()):
        tag, rest = line.split(" ", 1)
        if tag == "PARAMETER":
            parameters.append(rest)
        elif tag == "POINTS":
            points = re.findall(r"\(([\d. ]+)\)", rest)
        elif tag == "REGION":
            metrics = data[tuple(rest.split("->"))] = {}
        elif tag == "METRIC":
            lines = metrics[rest] = []
        else:
            assert tag == "DATA" and re.fullmatch(r"[\d. ]+", rest)
            lines.append([float(word) for word in rest.split()])
    assert all(len(lines) == len(points) for path in data.values() for lines in path.values())
    return parameters, points, data


def test_points_repetitions_and_call_paths():
    result = export("n=4,b=0.5", *make("a", 4), *make("b", 4, slower=1), "b=0.5,n=2", *make("c", 2),
                    "n=4,b=0.5", *make("d", 4, ranks=2))
    parameters, points, data = read()
    assert (parameters, points) == (["n", "b"], ["2 0.5", "4 0.5"])
    assert data["main", "solve"]["time"] == [[4e-6], [16e-6, 17e-6, 16e-6]]
    assert data["main", "P::operator- >()"]["visits"] == [[0], [1, 1, 1]]
    first = {path: [lines[0][0] for lines in metrics.values()] for path, metrics in data.items()}
    assert first["main", ] == [1996e-6, 2000e-6, 1] and first["gemm", "solve"] == [3e-6, 3e-6, 1]
    assert first["gemm", ] == [7e-6, 10e-6, 1] and first["[elapsed]", ][0] == 2201e-6
    assert "wants 5 values" in result.stderr


def test_without_points_the_parameter_is_the_number_of_ranks():
    make("two", 2, ranks=2)
    make("one", 2)
    export(".")
    parameters, points, data = read()
    assert (parameters, points, data["barrier", ]["time"]) == (["p"], ["1", "2"], [[1e-6], [2e-6]])


def test_extra_p_finds_the_model():
    reader = pytest.importorskip("extrap.fileio.file_reader.text_file_reader")
    from extrap.modelers.model_generator import ModelGenerator

    export(*[word for n in (2, 4, 8, 16, 32) for word in (f"n={n}", *make(f"run{n}", n))])
    experiment = reader.TextFileReader().read_experiment("out.txt")
    generator = ModelGenerator(experiment)
    generator.model_all()
    model, = (model for (path, metric), model in generator.models.items()
              if (path.name, metric.name) == ("main->solve", "time"))
    assert model.hypothesis.function.evaluate(100) == pytest.approx(1e-2)


@pytest.mark.parametrize("args, status", [
    ("", 2), ("n=1", 2), ("n=x T", 2), ("n=0 T", 2), ("n=1, T", 2), ("n=1 T m=2 T", 2),
    ("n=1,n=2 T", 2), ("n=1,m=1 T n=2 T", 2), ("T n=2 T", 2), ("a=1,b=1,c=1,d=1,e=1 T", 2),
    ("n=1 T n=2 absent.prof", 1)])
def test_bad_arguments_leave_nothing(args, status):
    trace, = make("run", 2)
    assert export(*args.replace("T", str(trace)).split(), status=status).stderr
    assert list(Path().iterdir()) == [trace]


def test_a_killed_run_is_exported_with_status_3():
    export("n=2", *make("run", 2, killed=True), status=3)
    assert read()[1] == ["2"]
