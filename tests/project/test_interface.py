"""The interface check: each kind of change is made to a real installation, and must be noticed."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from converted import needs_prof2h5
from harness import BUILD, ROOT, run

SCRIPT = (ROOT / "parsec_prof/parsec_prof.map").read_text()
BREAKS, ADDITIONS, FAULTS = "These changes break", "These additions", "The libraries export"

pytestmark = [
    pytest.mark.skipif(not shutil.which(os.environ.get("CLANG", "clang")), reason="no Clang"),
    pytest.mark.skipif("-fsanitize" in (BUILD / "compile_commands.json").read_text(),
                       reason="sanitizers add symbols of their own"),
]


def interface(*words, folder=Path(), status):
    return run(sys.executable, "-B", ROOT / "interface/check/main.py", "--prefix",
               folder / "prefix", "--record", folder / "record", *words, status=status).stdout


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("interface")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "prefix"], check=True)
    (folder / "record").mkdir()
    # With nothing recorded, every version node but the newest would count as a break.
    interface("record", "--unreleased", folder=folder, status=0)
    return folder


@pytest.fixture(autouse=True)
def copy(original, in_empty_folder):
    """Of hard links, so a file is removed before it is written."""
    shutil.copytree(original / "prefix", "prefix", symlinks=True, copy_function=os.link)
    shutil.copytree(original / "record", "record")


def installed(name):
    return next(Path("prefix").rglob(name)).resolve()


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), count=1)
    assert count, pattern
    path.unlink()
    path.write_text(text)


def relink(name, script, source="", with_recorder=True):
    """Makes a shared object anew, with another version script and some more code."""
    Path("more.c").write_text(source)
    Path("script.map").write_text(script)
    path = installed(name)
    path.unlink()
    recorder = ["-Wl,--whole-archive", installed("libparsec_prof.a"), "-Wl,--no-whole-archive",
                *libraries_of_the_recorder()] if with_recorder else []
    run("cc", "-shared", "-fPIC", "-o", path, f"-Wl,-soname,{name},--version-script=script.map",
        "more.c", *recorder)


def libraries_of_the_recorder():
    return re.findall(r" (-[lL]\S+)", installed("parsec_prof_static.pc").read_text())


def add_function(node):
    script = (SCRIPT.replace("global:", "global: parsec_prof_novel;", 1) if node in SCRIPT
              else SCRIPT + node + " { global: parsec_prof_novel; };")
    for library in ("libparsec_prof.so.1", "libparsec_prof_stub.so.1"):
        relink(library, script, "void parsec_prof_novel(void) {}")
    add_to_archive("void parsec_prof_novel(void) {}")
    edit(installed("type.h"), "PARSEC_PROF_END_DECLS", r"void parsec_prof_novel(void);\n\g<0>")


def add_to_archive(source):
    Path("member.c").write_text(source)
    run("cc", "-c", "member.c")
    archive = installed("libparsec_prof.a")
    os.replace(shutil.copy(archive, "copy.a"), archive)
    run("ar", "rs", archive, "member.o")


def findings(*words):
    """The lines under each heading of a failed check."""
    blocks = re.findall(r"^(\w+ \w+(?: break| export)?).*\n((?:  .*\n)+)",
                        interface(*words, status=1), re.MULTILINE)
    return dict(blocks)


def set_version(minor):
    edit(installed("base.h"), r"(define PARSEC_PROF_VERSION_MINOR) \d+", rf"\1 {minor}")


def record_text():
    return "".join(path.read_text() for path in sorted(Path("record").iterdir()))


def test_the_same_interface_passes_elsewhere(original):
    assert "is as recorded" in interface(status=0)
    assert str(original) not in record_text() and str(BUILD) not in record_text()


def test_a_removed_function_fails_and_cannot_be_recorded():
    for library in ("libparsec_prof.so.1", "libparsec_prof_stub.so.1"):
        relink(library, SCRIPT.replace("parsec_prof_flush;", ""))
    found = findings()
    assert found[BREAKS] == "  libparsec_prof.so.1: parsec_prof_flush was removed\n"
    assert "parsec_prof_flush is declared, but no library exports it" in found[FAULTS]
    before = record_text()
    assert "Nothing was recorded" in interface("record", "--unreleased", status=1)
    assert record_text() == before


def test_changed_declarations_fail_and_are_recorded_only_as_unreleased():
    edit(installed("parsec_prof.h"), r"parsec_prof_set_rank\(int", "parsec_prof_set_rank(long")
    header = installed("record.h")
    edit(header, r"(    int32_t type;\n)(    uint32_t taskpool;\n)", r"\2\1")
    edit(header, "PARSEC_PROF_MARK = 4", "PARSEC_PROF_MARK = 40")
    edit(header, "define PARSEC_PROF_SKIPPED 1", "define PARSEC_PROF_SKIPPED 2")
    edit(header, r"\(flags\) << 16", "(flags) << 17")
    found = findings()
    assert list(found) == [BREAKS] and found[BREAKS].count("\n") == 6
    for line in ("parsec_prof_set_rank was `int (int, int, const char *)`, and is now `int (long,",
                 "parsec_prof_span_t.type was `at 8, int32_t`, and is now `at 12, int32_t`",
                 "PARSEC_PROF_MARK was `4`, and is now `40`",
                 "PARSEC_PROF_SKIPPED was `1`, and is now `2`", "macro PARSEC_PROF_FLAGS(a) was"):
        assert line in found[BREAKS]
    interface("record", status=1)
    assert "PARSEC_PROF_MARK: 4\n" in record_text()
    interface("record", "--unreleased", status=0)
    assert "PARSEC_PROF_MARK: 40\n" in record_text()


def test_a_header_must_go_on_bringing_the_others():
    edit(installed("parsec_prof.h"), r"#include <parsec_prof/region.h>\n", "")
    assert "parsec_prof.h: include parsec_prof/region.h was removed" in findings()[BREAKS]


def test_only_some_structs_grow_and_only_at_their_end():
    edit(installed("region.h"), "} parsec_prof_region_spec_t;", r"long more; \g<0>")
    edit(installed("reader.h"), "} dbp_node_t;", r"long more; \g<0>")
    edit(installed("reader.h"), "} dbp_field_t;", r"long more; \g<0>")
    edit(Path("record/headers.txt"), r"field parsec_prof_module_t\.flags.*\n", "")
    found = findings()
    assert "struct parsec_prof_region_spec_t was" in found[ADDITIONS]
    assert "struct dbp_node_t was" in found[ADDITIONS]
    assert "region_spec" not in found[BREAKS] and "dbp_node_t" not in found[BREAKS]
    assert "struct dbp_field_t was" in found[BREAKS]
    assert "parsec_prof_module_t.flags is new, but within the" in found[BREAKS]


def test_leaked_symbols_fail():
    script = SCRIPT.replace("global:", "global: pp_inner;", 1)
    relink("libparsec_prof.so.1", script, "int pp_inner;")
    relink("pins_sampler.so", "{ global: *; };", "int parsec_prof_module, own;", False)
    add_to_archive("int helper;")
    faults = findings()[FAULTS]
    assert "libparsec_prof.so.1 leaks pp_inner, which no installed header declares" in faults
    assert "libparsec_prof_stub.so.1 lacks pp_inner" in faults
    assert "libparsec_prof.a leaks helper" in faults and "pins_sampler.so leaks own" in faults


def test_a_version_on_an_interposed_function_fails():
    relink("libparsec_prof_functions.so.1", "OURS { global: *; };", "int dlclose;", False)
    assert "gives dlclose a version" in findings()[FAULTS]


def test_an_addition_fails_until_it_is_recorded():
    set_version(200)
    add_function("PARSEC_PROF_1.200")
    found = findings()
    assert list(found) == [ADDITIONS] and found[ADDITIONS].count("parsec_prof_novel is new") == 2
    interface("record", status=0)
    interface("check", status=0)


def test_an_addition_to_a_released_version_fails():
    set_version(200)
    add_function("PARSEC_PROF_1.0")
    assert "novel is new in 1.200, but has the version PARSEC_PROF_1.0" in findings()[BREAKS]


def test_what_was_released_cannot_be_recorded_away():
    shutil.copytree("record", "released")
    edit(installed("record.h"), "PARSEC_PROF_MARK = 4", "PARSEC_PROF_MARK = 40")
    add_function(re.findall(r"PARSEC_PROF_[\d.]+", SCRIPT)[-1])
    found = findings("record", "--unreleased", "--released", "released")["The last"]
    assert "PARSEC_PROF_MARK was" in found and "novel is new, but PARSEC_PROF_1." in found
    assert "novel" not in record_text()


@needs_prof2h5
def test_what_the_programs_have_lost_fails():
    """A record that has more than the programs stands for an earlier release."""
    losses = {"programs": ("dbpreader", "--old"), "parameters": ("recorder", "profile_old"),
              "tables": ("/events", "old"), "json": ("parsec-prof report", "old_ns"),
              "bindings": ("Python", "load(old=)")}
    for topic, (title, name) in losses.items():
        edit(Path(f"record/{topic}.txt"), re.escape(f"[{title}]\n"), rf"\g<0>{name}\n")
    edit(Path("record/tables.txt"), "begin: int64", "begin: float64")
    edit(Path("record/programs.txt"), "--ranks: 1 value", "--ranks")
    edit(Path("record/parameters.txt"), "overflow: default: block", "overflow: default: drop")
    breaks = findings()[BREAKS]
    assert "profile_overflow was `default: drop`" in breaks and "Run.types" in record_text()
    for title, name in losses.values():
        assert f"{title}: {name} was removed" in breaks
    assert "begin was `float64`, and is now `int64`" in breaks and "--ranks was" in breaks


@needs_prof2h5
def test_a_missing_program_passes_only_in_a_partial_build():
    installed("prof2h5").unlink()
    assert "prof2h5 was removed from the programs" in findings()[BREAKS]
    assert "  /events\n" in interface("--partial", status=0)


def test_a_host_may_have_our_internal_names():
    archives = [installed("libparsec_prof.a"), installed("libdbpreader.a")]
    names = set(re.findall(r" [tdbr] ([a-z]\w+)$", run("nm", *archives).stdout, re.MULTILINE))
    names -= set(run("nm", "--undefined-only", *archives).stdout.split())
    names = {name for name in names if not name.startswith(("parsec_prof_", "dbp_"))}
    assert len(names) > 200
    Path("names.c").write_text("".join(f'int n{i} __asm__("{name}") = 1;\n'
                                       for i, name in enumerate(sorted(names))))
    run("cc", "-Iprefix/include", "-Iprefix/include/parsec_prof/dropin", "-o", "host", "names.c",
        ROOT / "tests/project/host/host.c", *archives, *libraries_of_the_recorder(), "-pthread")
    assert run(Path("host").resolve()).stdout == "7 spans\n"
