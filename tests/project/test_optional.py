"""Builds without each optional library, and checks that CMake says truly what that costs.

One Debug build is configured again and again, so only what differs is compiled.
"""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from harness import BUILD, ROOT, run
from outside import needs_plain_build

pytestmark = [
    needs_plain_build,
    pytest.mark.skipif(not shutil.which("ninja"), reason="Ninja is absent"),
]


class Loss(NamedTuple):
    header: str
    message: str
    files: tuple = ()


LOSSES = {
    "PAPI": Loss("papi.h", "the papi module is left out", ("pins_papi",)),
    "OMPT": Loss("omp-tools.h", "the ompt backend records only GCC's runtime"),
    "OPENCL": Loss("CL/cl.h", "the opencl backend is left out", ("libparsec_prof_opencl",)),
    "MPI": Loss("mpi.h", "prof2h5-mpi and the mpi backend are left out",
                ("prof2h5-mpi", "libparsec_prof_mpi")),
    "HDF5": Loss("hdf5.h", "prof2h5 and prof2h5-mpi are left out", ("prof2h5", "prof2h5-mpi")),
    "OTF2": Loss("otf2/otf2.h", "parsec-prof cannot export OTF2"),
    "SQLITE": Loss("sqlite3.h", "parsec-prof cannot export SQLite"),
    "LIBDW": Loss("elfutils/libdw.h", "OpenMP constructs and functions have no source files"),
    "HWLOC": Loss("hwloc.h", "traces have no topology"),
    "ISAL": Loss("isa-l/igzip_lib.h", "zlib does the compression, more slowly"),
    "UTF8PROC": Loss("utf8proc.h", "all programs are left out",
                     ("dbpreader", "prof2h5", "prof2h5-mpi", "parsec-prof",
                      "libparsec_prof_scout", "man1")),
    "LIBELF": Loss("gelf.h", "parsec-prof and the functions backend are left out",
                   ("parsec-prof", "libparsec_prof_scout", "libparsec_prof_functions")),
    "HELP2MAN": Loss("", "the programs have --help, but no man pages", ("man1",)),
}
FOR_PROGRAMS = {"UTF8PROC", "LIBELF"}


def configure(folder, switches, *options, **how):
    """Returns what is said to be left out, and CMake's errors."""
    werror = re.search(r"PARSEC_PROF_WERROR:BOOL=(\w*)", (BUILD / "CMakeCache.txt").read_text())[1]
    result = run("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Debug",
                 "-DCMAKE_C_FLAGS_DEBUG=", f"-DPARSEC_PROF_WERROR={werror}", *options,
                 *(f"-DPARSEC_PROF_WITH_{name}={switches.get(name, 'AUTO')}" for name in LOSSES),
                 **how)
    said = re.findall(r"parsec_prof: without [^,]*, (.*)", result.stdout)
    errors = " ".join(result.stderr.split())
    return {text for text in said if "tests are left out" not in text}, errors


class Variant:
    """The tree built and installed in `prefix`. With several absent, its tests are built too."""

    def __init__(self, folder, prefix, absent):
        self.said, _ = configure(folder, dict.fromkeys(absent, "OFF"),
                                 f"-DPARSEC_PROF_TESTS={len(absent) > 1}")
        run("ninja", "-C", folder, timeout=1000)
        run("cmake", "--install", folder, "--prefix", prefix)
        self.folder, self.prefix, self.bin = folder, prefix, prefix / "bin"
        self.files = {path.name.split(".")[0] for path in prefix.rglob("*")
                      if path.parent == self.bin or ".so" in path.suffixes}
        self.files |= {path.parent.name for path in prefix.rglob("man1/*")}
        included = run("ninja", "-C", folder, "-t", "deps").stdout
        self.used = {name for name, loss in LOSSES.items() if f"/{loss.header}\n" in included}
        self.used |= {"HELP2MAN"} if "man1" in self.files else set()

    def check_at_work(self, absent):
        run("cc", ROOT / "tests/tools/dbpreader/many_spans.c", "-o", "host",
            "-I", self.prefix / "include",
            next(self.prefix.rglob("libparsec_prof.so")))
        run(self.bin / "parsec-prof", "run", "-o", "t", "--", "./host", "plain", 10000,
            env={"PARSEC_MCA_profile_compression": "on"})
        assert "Elapsed" in run(self.bin / "parsec-prof", "report", "t-0.prof").stdout
        information = run(self.bin / "dbpreader", "info", "--all", "t-0.prof").stdout
        assert ("HWLOC-XML" in information) == ("HWLOC" not in absent)
        export = run(self.bin / "parsec-prof", "export", "--format", "otf2", "-o", "t", "t-0.prof",
                     status=int("OTF2" in absent))
        assert "OTF2" not in absent or "has no libotf2" in export.stderr
        export = run(self.bin / "parsec-prof", "export", "-o", "t.sqlite", "t-0.prof",
                     status=int("SQLITE" in absent))
        assert "SQLITE" not in absent or "has no libsqlite3" in export.stderr


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("optional")
    yield Variant(folder / "build", folder / "whole", [])
    shutil.rmtree(folder)


def test_the_table_here_has_every_switch():
    switches = re.findall(r"^PARSEC_PROF_WITH_(\w+):", (BUILD / "CMakeCache.txt").read_text(), re.M)
    assert set(switches) == set(LOSSES)
    manual = (ROOT / "docs/building.md").read_text()
    assert all(f"| `{name}` |" in manual for name in LOSSES)


@pytest.mark.parametrize(
    "absent", [*([name] for name in LOSSES), sorted(set(LOSSES) - FOR_PROGRAMS)], ids="-".join)
def test_a_build_without(whole, absent):
    missing_here = {name for name, loss in LOSSES.items() if loss.message in whole.said}
    if missing_here >= set(absent):
        pytest.skip("it is not installed, so every other build here is without it")
    assert whole.used == set(LOSSES) - missing_here
    variant = Variant(whole.folder, Path("prefix").resolve(), absent)
    assert variant.said == whole.said | {LOSSES[name].message for name in absent}
    lost = {file for name in absent for file in LOSSES[name].files}
    assert variant.files == whole.files - lost and (missing_here or lost <= whole.files)
    if not FOR_PROGRAMS & set(absent):
        assert variant.used == whole.used - set(absent)
        variant.check_at_work(missing_here | set(absent))
    shutil.rmtree("prefix")


def test_a_library_that_is_not_found_is_left_out_unless_it_is_required():
    hidden = ("-DPARSEC_PROF_TESTS=OFF", "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON",
              "-DPARSEC_PROF_OMPT_INCLUDE=", "-DPARSEC_PROF_OPENCL_INCLUDE=",
              "-DPARSEC_PROF_HELP2MAN=")
    env = {"PKG_CONFIG_LIBDIR": "/nonexistent", "PKG_CONFIG_PATH": "", "CMAKE_PREFIX_PATH": ""}
    said, _ = configure("build", {}, *hidden, env=env)
    assert said == {loss.message for loss in LOSSES.values()}
    _, errors = configure("build", dict.fromkeys(LOSSES, "ON"), *hidden, env=env, status=1)
    assert all(f"PARSEC_PROF_WITH_{name} is ON, but" in errors for name in LOSSES)
