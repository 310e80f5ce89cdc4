"""The recipe for Spack 1.0 and later."""

from pathlib import Path
from typing import List

from spack.package import depends_on, license, requires, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage

# Each variant sets PARSEC_PROF_WITH_<NAME>. Here are its default, what it needs and what it gives.
OPTIONAL = {
    "utf8proc": (True, "utf8proc", "Build the programs"),
    "libelf": (True, "elfutils", "Build parsec-prof and the functions backend"),
    "hwloc": (True, "hwloc@2.1:", "Record the machine's topology"),
    "isal": (True, "isa-l@2.29:", "Compress with ISA-L, which is faster than zlib"),
    "hdf5": (True, "hdf5@1.10.3:", "Build prof2h5"),
    "sqlite": (True, "sqlite@3.26:", "Export SQLite databases"),
    "papi": (True, "papi", "Build the papi module"),
    "libdw": (True, "elfutils", "Find the source files of OpenMP constructs and functions"),
    "help2man": (True, "help2man", "Make the man pages"),
    "mpi": (False, "mpi", "Build prof2h5-mpi and, with Open MPI, the mpi backend"),
    "ompt": (False, "llvm-openmp@12:", "Record LLVM's OpenMP runtime as well as GCC's"),
    "opencl": (False, "opencl-c-headers@2021.04.29:", "Build the OpenCL backend"),
    "otf2": (False, "otf2@3:", "Export OTF2"),
}


class ParsecProf(CMakePackage):  # type: ignore[misc]
    """A profiler that task runtimes embed. It is cheap enough to leave on, loses nothing when the
    job is killed, and says why a run was slow."""

    # The clone that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("cmake@3.18:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("zlib-api")

    for _name, (_default, _dependency, _description) in OPTIONAL.items():
        variant(_name, default=_default, description=_description)
        depends_on(_dependency, when=f"+{_name}",
                   type="build" if _name == "help2man" else ("build", "link"))

    def cmake_args(self) -> List[str]:
        switches = [self.define_from_variant(f"PARSEC_PROF_WITH_{name.upper()}", name)
                    for name in OPTIONAL]
        return [self.define("PARSEC_PROF_TESTS", False), *switches]
