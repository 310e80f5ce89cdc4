"""Builds OpenMP programs with Clang and GCC, and runs each on its own runtime, traced."""

import ctypes.util
import re
import shutil
from collections import Counter

import pytest
from harness import BUILD, ROOT, run
from pins_tools import Trace

BACKEND = BUILD / "lib/libparsec_prof_ompt.so"
LIBOMP = ctypes.util.find_library("omp")
SOURCES = ROOT / "tests/mca/backends/openmp"
CHOLESKY = ROOT / "contrib/examples/omp_cholesky.c"
DEPENDENCY, SPAWN = 0, 1
RESUMED, SUSPENDED = 1, 2
MS = 1_000_000

needs_ompt = pytest.mark.skipif(
    not (BACKEND.exists() and LIBOMP and shutil.which("clang") and shutil.which("gcc")),
    reason="the ompt backend, libomp, Clang or GCC is missing",
)


class Compiler:
    def __init__(self, name, folder):
        self.name, self.folder, self.built = name, folder, {}

    def build(self, source, flags=("-g", "-O2")):
        source = SOURCES / source
        if (source, flags) not in self.built:
            is_cpp = source.suffix == ".cpp"
            command = {"gcc": "g++", "clang": "clang++"}[self.name] if is_cpp else self.name
            output = self.folder / f"{source.stem}{len(self.built)}"
            apart = ["-fno-ipa-icf"] if self.name == "gcc" else []  # many tasks have the same code
            run(command, "-fopenmp", *apart, *flags, source, "-o", output, "-lm")
            self.built[source, flags] = output
        return self.built[source, flags]

    def environment(self, threads=3, **params):
        return {
            "LD_PRELOAD": BACKEND,
            "OMP_NUM_THREADS": threads,
            "OMP_CANCELLATION": "true",
            "OMP_WAIT_POLICY": "passive",
            "PARSEC_MCA_profile_filename": "trace",
            **{f"PARSEC_MCA_{name}": value for name, value in params.items()},
        }

    def trace(self, source, *args, status=0, is_whole=True, **settings):
        result = run(self.build(source), *args, status=status, env=self.environment(**settings))
        return OmpTrace(source, result, is_whole)


@pytest.fixture(scope="session")
def compilers(tmp_path_factory):
    return {name: Compiler(name, tmp_path_factory.mktemp(name)) for name in ("clang", "gcc")}


@pytest.fixture(params=["clang", "gcc"])
def compiler(request, compilers):
    return compilers[request.param]


class OmpTrace(Trace):
    """A finished trace. A type's `label` is the comment on its line of the source, or its name."""

    def __init__(self, source, result, is_whole=True):
        super().__init__(status=0 if is_whole else 3)
        self.result = result
        source = SOURCES / source
        lines = source.read_text().splitlines()

        def label(name):
            place = re.search(rf"^[^ ]+ \({source.name}:(\d+)\)", name)
            comment = place and re.search(r"(?:/\*|!) (\w+)(?: \*/)?$", lines[int(place[1]) - 1])
            return comment[1] if comment else name

        self.types["label"] = self.types.name.map(label)
        events = self.events
        events["label"] = events.type.map(self.types.label)
        events["role"] = events.type.map(self.types.role)
        events["length"] = events.end - events.begin
        self.links = self.table("links")
        self.tasks = events[(events.role == "task") & (events.state & RESUMED == 0)]
        assert self.table("errors").empty
        self.check_times()

    def check_times(self):
        """Neither a thread nor a task does two things at once, and links point forwards."""
        events = self.events
        spans = events[events.role.isin(["task", "wait"])]
        for owner in ("stream_id", "id"):
            assert not (spans.groupby(owner).end.shift() > spans.begin).any()
        whole = self.links[(self.links["from"] >= 0) & (self.links.to >= 0)]
        assert (whole.from_time <= whole.to_time).all()

    def count(self, label):
        return int((self.tasks.label == label).sum())

    def time(self, label):
        return self.events.length[self.events.label == label].sum()

    def edges(self, kind=DEPENDENCY):
        """How many links there are between each two labels."""
        links, labels = self.links[self.links.kind == kind], self.types.label
        return Counter(zip(links.from_type.map(labels), links.to_type.map(labels)))
