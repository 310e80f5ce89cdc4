"""What the installed libraries export, and the rules that hold whatever has been recorded."""

import re
from typing import Iterator

from facts import Installation, Section, Topic

OURS = ("parsec_prof_", "dbp_")
MODULE_ENTRY = "parsec_prof_module"
# The functions of others that a library stands in for, and that no header of ours declares.
INTERPOSED = {
    "libparsec_prof_dropin": r"(parsec|dtd)_release_dep_fct|parsec_pins_(init|\w+_callback)",
    "libparsec_prof_functions": r"__cyg_profile_func_(enter|exit)|dlclose|(set|swap)context",
    "libparsec_prof_mpi": r"P?MPI_\w+",
    "libparsec_prof_ompt": r"ompt_start_tool|__kmpc_\w+|GOMP_\w+|dlclose",
    "libparsec_prof_opencl": r"cl[A-Z]\w+",
    "libparsec_prof_scout":
        r"__asan_default_options|(__register_at)?fork|(quick)?_exit|_Exit|daemon",
}


def exports(listing: str) -> Section:
    """Each symbol that readelf lists as defined, with its version if it has one."""
    names = re.findall(r" (?:GLOBAL|WEAK|UNIQUE) .* (?:\d+|COM) (\S+)$", listing, re.MULTILINE)
    # A version that is kept for old programs alone has one @, and stays in the name.
    return {name: version for name, _, version in (name.partition("@@") for name in sorted(names))}


def read_all(installation: Installation) -> Topic:
    """By soname, or by file name where there is none."""
    topic: Topic = {}
    for path in installation.prefix.rglob("*"):
        if path.is_symlink() or not re.search(r"\.(a|so[.\d]*)$", path.name):
            continue
        table = "--syms" if path.suffix == ".a" else "--dyn-syms"
        listing = installation.output("readelf", "--wide", "--dynamic", table, path)
        soname = re.search(r"SONAME.*\[(.*)\]", listing)
        topic[soname[1] if soname else path.name] = exports(listing)
    return topic


def stem(library: str) -> str:
    return library.partition(".")[0]


def original(library: str, libraries: Topic) -> str:
    """The shared library that an archive or the stub must match. Empty for other libraries."""
    name = stem(library).removesuffix("_stub")
    matches = (other for other in libraries if other != library and other.startswith(name + ".so"))
    return next(matches, "")


def to_record(installation: Installation, libraries: Topic) -> Topic:
    """Where the rules fix the symbols, the name of the file is all that there is to record."""
    topic: Topic = {path.name: {} for path in installation.prefix.rglob("*.pc")}
    for library, symbols in libraries.items():
        is_fixed = library.startswith("pins_") or original(library, libraries)
        topic[library] = {} if is_fixed else symbols
    return topic


def check_copy(library: str, symbols: Section, model: str, wanted: Section) -> Iterator[str]:
    for name in sorted(symbols.keys() - wanted.keys()):
        yield f"{library} leaks {name}, which {model} does not export"
    for name, version in wanted.items():
        if library.endswith(".a"):
            if name not in symbols and "@" not in name:
                yield f"{library} lacks {name}, which {model} exports"
        elif symbols.get(name) != version:
            yield f"{library} lacks {name} {version}".strip() + f", which {model} exports"


def check_library(library: str, symbols: Section, declared: set[str]) -> Iterator[str]:
    for name, version in symbols.items():
        if "@" in name:
            continue
        if name not in declared and not re.fullmatch(INTERPOSED.get(stem(library), ""), name):
            yield f"{library} leaks {name}, which no installed header declares"
        elif name.startswith(OURS) and not version:
            yield f"{library} exports {name} with no version"
        elif version and not name.startswith(OURS):
            yield f"{library} gives {name} a version, so it cannot stand in for the original"


def faults(libraries: Topic, headers: Topic) -> Iterator[str]:
    declared = {name.split()[1] for section in headers.values() for name in section
                if name.startswith(("function ", "variable "))}
    for library, symbols in sorted(libraries.items()):
        if library.startswith("pins_"):
            yield from check_copy(library, symbols, "a module", {MODULE_ENTRY: ""})
        elif model := original(library, libraries):
            yield from check_copy(library, symbols, model, libraries[model])
        else:
            yield from check_library(library, symbols, declared)
    shared = (symbols for library, symbols in libraries.items() if not library.endswith(".a"))
    for name in sorted(declared.difference(*shared)):
        yield f"{name} is declared, but no library exports it: is it in the version script?"
