"""Installs the Python package with pip, and runs the tests in cases/ with each pandas."""

import re
import shutil
import struct
import sys
from importlib.util import find_spec

import pytest
import scenes
from converted import each_pandas, needs_prof2h5
from harness import ROOT, run
from pbt import Trace

pytestmark = needs_prof2h5


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not all(map(find_spec, ("pip", "setuptools", "wheel"))):
        pytest.skip("not installed: pip, setuptools and wheel")
    folder = tmp_path_factory.mktemp("package")
    shutil.copytree(ROOT / "contrib/python", folder / "source")
    run(sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-deps",
        "--disable-pip-version-check", "--target", folder / "site", folder / "source")
    return folder / "site"


def odd_fields():
    trace = Trace()
    stream = trace.stream()
    wide = trace.type("wide", "huge{int128_t};n{int64_t};id{int32_t};a/b{float}", 32)
    other = trace.type("other", "n{uint64_t};id{int8_t};name{char[7]}", 16)
    huge = (-2**100).to_bytes(16, "little", signed=True)
    stream.span(wide, 1, 2, id=9, at_end=huge + struct.pack("<qif", -2**62 - 1, 5, 0.5))
    stream.span(other, 3, 4, at_begin=struct.pack("<Qb7s", 2**64 - 1, -3, b"nan"))
    stream.span(other, 5, 6)
    return [trace.write("odd-0.prof")]


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted")
    makers = {"story": scenes.story, "killed": scenes.killed, "hung": scenes.hung,
              "hostile": scenes.hostile, "odd": odd_fields, "nested": scenes.nested,
              "crowd": lambda: scenes.record("crowd", 4, 400_000)}
    with pytest.MonkeyPatch.context() as patch:
        for name, make in makers.items():
            patch.chdir(tmp_path_factory.mktemp(name))
            run("prof2h5", "-o", folder / f"{name}.h5", *make(),
                status=3 * (name in ("killed", "hung")))
        patch.chdir(tmp_path_factory.mktemp("report"))
        run("prof2h5", "--with-report", "-o", folder / "report.h5", *scenes.story())
    return folder


def test_the_package_is_typed_and_has_the_projects_version(site):
    version = re.search(r"[\d.]+$", run("parsec-prof", "--version").stdout.strip())[0]
    assert (site / f"parsec_prof-{version}.dist-info").is_dir()
    assert (site / "parsec_prof/py.typed").is_file()


@each_pandas
def test_the_installed_package(python, site, converted):
    if run(python, "-c", "import h5py, matplotlib", status=None).returncode:
        pytest.skip(f"{python} lacks h5py or matplotlib")
    result = run(python, "-B", "-m", "unittest", "discover",
                 "-s", ROOT / "tests/contrib/python/cases",
                 cwd=converted, env={"PYTHONPATH": site, "MPLBACKEND": "Agg"})
    assert "Ran 0 tests" not in result.stderr and "Warning" not in result.stderr
