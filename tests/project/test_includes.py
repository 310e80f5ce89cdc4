"""Includes point one way, as docs/architecture.md states."""

import re
from pathlib import Path

import pytest
from harness import ROOT

TOPS = ("base", "parsec_prof", "mca", "contrib", "tools")
PUBLIC_BASE = ["base/", "parsec_prof/include/"]
READER = [*PUBLIC_BASE, "parsec_prof/dictionary/", "parsec_prof/format/"]
ANALYSIS = [*PUBLIC_BASE, "tools/dbpreader/include/",
            "tools/dbpreader/field.h", "tools/dbpreader/information.h", "tools/dbpreader/labels.h"]
PROGRAM = [*ANALYSIS, "tools/analysis/", "tools/cli/", "tools/tables/"]
FRONT = "tools/parsec-prof/"
COMMAND = [*PROGRAM, FRONT + "commands.h"]
MODULE = ["base/", "parsec_prof/", "mca/common/"]
BACKEND = [*MODULE, "mca/backends/common/"]

# What each part may include besides itself. A file belongs to the longest part that it starts with.
ALLOWED = {
    "base/": ["parsec_prof/include/"],
    "parsec_prof/": ["base/"],
    "parsec_prof/include/": [],
    "parsec_prof/folder/": READER,
    "parsec_prof/format/": PUBLIC_BASE,
    "mca/common/": MODULE,
    **{f"mca/pins/{folder.name}/": MODULE for folder in (ROOT / "mca/pins").iterdir()},
    **{f"mca/backends/{folder.name}/": BACKEND for folder in (ROOT / "mca/backends").iterdir()},
    "mca/backends/gomp/": [*BACKEND, "mca/backends/openmp/"],
    "mca/backends/ompt/": [*BACKEND, "mca/backends/openmp/"],
    "contrib/": ["parsec_prof/include/"],
    "tools/dbpreader/": READER,
    "tools/dbpreader/cli/": PROGRAM,
    "tools/analysis/": ANALYSIS,
    "tools/cli/": ANALYSIS,
    "tools/tables/": [*PROGRAM, "parsec_prof/format/codec.h"],
    "tools/prof2h5/": PROGRAM,
    FRONT + "main.c": COMMAND,
    FRONT + "commands.h": [],
    FRONT + "report/": COMMAND,
    FRONT + "export/": [*COMMAND, FRONT + "report/report.h"],
    FRONT + "run/": [*COMMAND, FRONT + "report/report.h", "parsec_prof/config/launcher.h",
                     "parsec_prof/config/backends.h", "parsec_prof/config/registry.h",
                     "parsec_prof/config/table.h", "parsec_prof/folder/"],
    FRONT + "refine/": [*COMMAND, FRONT + "run/"],
    FRONT + "params/": COMMAND,
    FRONT + "top/": [*COMMAND, "mca/pins/alperf/board.h"],
}

SOURCES = sorted(path.relative_to(ROOT) for top in TOPS for path in (ROOT / top).rglob("*")
                 if path.suffix in (".c", ".h", ".cpp", ".hpp"))
PUBLIC = {str(path).split("/include/")[1]: path for path in SOURCES if "include" in path.parts}


def target_of(source, bracket, name):
    """The file of ours that an include means, or None."""
    for folder in (ROOT / source.parent, ROOT) if bracket == '"' else (ROOT,):
        if (folder / name).is_file():
            return (folder / name).resolve().relative_to(ROOT)
    return PUBLIC.get(name)


def forbidden(source, text):
    part = max((part for part in ALLOWED if str(source).startswith(part)), key=len, default=None)
    assert part, f"{source} is in no part of ALLOWED"
    includes = re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', text, re.MULTILINE)
    targets = filter(None, (target_of(source, *include) for include in includes))
    return [str(path) for path in targets if not str(path).startswith((part, *ALLOWED[part]))]


def test_includes_point_one_way():
    assert len(SOURCES) > 100
    found = {str(path): forbidden(path, (ROOT / path).read_text()) for path in SOURCES}
    assert {source: targets for source, targets in found.items() if targets} == {}


@pytest.mark.parametrize("source, header", [
    ("base/text/a.c", '"parsec_prof/host/message.h"'),
    ("parsec_prof/trace.c", '"mca/common/support.h"'),
    ("mca/pins/papi/a.c", '"mca/backends/common/backend.h"'),
    ("mca/backends/mpi/a.c", '"../../../tools/cli/console.h"'),
    ("mca/backends/mpi/a.c", '"mca/backends/openmp/history.h"'),
    ("tools/analysis/a.c", '"tools/cli/console.h"'),
    ("tools/dbpreader/a.c", '"tools/cli/console.h"'),
    ("tools/prof2h5/a.c", '"tools/dbpreader/source.h"'),
    ("tools/prof2h5/a.c", '"parsec_prof/writer/ring.h"')])
def test_an_include_the_other_way_is_found(source, header):
    assert len(forbidden(Path(source), f"#include <stdio.h>\n#include {header}\n")) == 1


@pytest.mark.parametrize("top", TOPS[:4])
def test_nothing_else_compiles_the_tools_sources(top):
    lists = list((ROOT / top).rglob("CMakeLists.txt"))
    assert lists and [path for path in lists if "/tools/" in path.read_text()] == []
