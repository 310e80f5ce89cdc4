"""Includes point one way, as docs/architecture.md states."""

import re
from pathlib import Path

import pytest
from harness import ROOT

TOPS = ("parsec_prof", "mca", "contrib", "tools")
SHARED = [f"parsec_prof/{name}/"
          for name in ("include", "containers", "dictionary", "format", "symbols", "util")]
READER = [*SHARED, "tools/base/"]
PROGRAM = [*READER, "tools/dbpreader/include/", "tools/dbpreader/field.h", "tools/common/",
           "tools/help/"]
FRONT = "tools/parsec-prof/"
COMMAND = [*PROGRAM, FRONT + "commands.h"]
HOST = ["parsec_prof/", "mca/", "contrib/support/"]
IDLE = "contrib/stub/include/parsec_prof/idle.h"  # what PARSEC_PROF_DISABLE swaps in

# What each part may include besides itself. A file belongs to the longest part that it starts with.
ALLOWED = {
    "parsec_prof/": [],
    "parsec_prof/include/": [IDLE],
    "parsec_prof/containers/": ["parsec_prof/util/"],
    "parsec_prof/folder/": SHARED,
    "parsec_prof/format/": ["parsec_prof/include/", "parsec_prof/util/"],
    "parsec_prof/symbols/": SHARED,
    "parsec_prof/util/": ["parsec_prof/include/"],
    "mca/": ["parsec_prof/"],
    "mca/pins/include/": ["parsec_prof/include/", IDLE],
    **{f"contrib/{folder.name}/": HOST for folder in (ROOT / "contrib").iterdir()},
    "contrib/gomp/": [*HOST, "contrib/openmp/"],
    "contrib/ompt/": [*HOST, "contrib/openmp/"],
    "tools/base/": SHARED,
    "tools/dbpreader/": READER,
    "tools/dbpreader/cli/": [*PROGRAM, "tools/dbpreader/"],
    "tools/dbpreader/native/recover.c": [*PROGRAM, "tools/dbpreader/"],  # only programs link it
    "tools/common/": PROGRAM[:-1],
    "tools/help/": PROGRAM,
    "tools/prof2h5/": PROGRAM,
    FRONT + "main.c": COMMAND,
    FRONT + "commands.h": [],
    FRONT + "analysis/": PROGRAM,
    FRONT + "report/": [*COMMAND, FRONT + "analysis/"],
    FRONT + "export/": [*COMMAND, FRONT + "analysis/", FRONT + "report/report.h"],
    FRONT + "run/": [*COMMAND, FRONT + "report/report.h", "parsec_prof/config/launcher.h",
                     "parsec_prof/config/roster.h", "parsec_prof/folder/",
                     "tools/dbpreader/input/inputs.h", "tools/dbpreader/native/recover.h"],
    FRONT + "refine/": [*COMMAND, FRONT + "run/"],
    FRONT + "params/": [*COMMAND, "mca/pins/include/"],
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
    ("parsec_prof/trace.c", "<parsec_prof/pins.h>"),
    ("mca/pins/a.c", '"contrib/support/wrapped.h"'),
    ("contrib/mpi/a.c", '"../../tools/base/file.h"'),
    ("contrib/mpi/a.c", '"contrib/openmp/history.h"'),
    ("tools/dbpreader/a.c", '"tools/common/console.h"'),
    ("tools/prof2h5/a.c", '"tools/dbpreader/source.h"'),
    ("tools/prof2h5/a.c", '"parsec_prof/writer/ring.h"')])
def test_an_include_the_other_way_is_found(source, header):
    assert len(forbidden(Path(source), f"#include <stdio.h>\n#include {header}\n")) == 1


@pytest.mark.parametrize("top", TOPS[:3])
def test_nothing_else_compiles_the_tools_sources(top):
    lists = list((ROOT / top).rglob("CMakeLists.txt"))
    assert lists and [path for path in lists if "/tools/" in path.read_text()] == []
