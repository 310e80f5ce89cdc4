"""Every installed program and command has --help, --version and a man page, and they are true."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import BUILD, ROOT, run

sys.path.append(str(ROOT / "interface/check"))
import facts  # noqa: E402
import programs  # noqa: E402

SECTIONS = ["Options", "Examples", "Exit status", "See also"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("help")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def helps(prefix):
    texts = programs.helps(facts.Installation(prefix, prefix))
    assert {"dbpreader", "parsec-prof", "parsec-prof run"} <= texts.keys()
    return texts


def call(prefix, command, *words, **options):
    program, *rest = command.split()
    return run(prefix / "bin" / program, *rest, *words, **options)


def page_of(prefix, command):
    return next(prefix.rglob(f"man1/{command.replace(' ', '-')}.1"))


def test_helps_have_one_shape(prefix, helps):
    for command, text in helps.items():
        assert text.startswith(f"Usage: {command} ")
        headings = re.findall(r"^([A-Z][a-z ]+):$", text, re.MULTILINE)
        assert [heading for heading in headings if heading in SECTIONS] == SECTIONS
        assert re.search(rf"^  [^#].*{command}|^  {command}", text.split("Examples:")[1], re.M)
        assert max(map(len, text.splitlines())) <= 80, command
        assert call(prefix, command, "-h").stdout == text
    assert call(prefix, "parsec-prof", "help", "run").stdout == helps["parsec-prof run"]


def test_versions(prefix, helps):
    base = (prefix / "include/parsec_prof/base.h").read_text()
    version = ".".join(re.findall(r"#define PARSEC_PROF_VERSION_\w+ (\d+)", base))
    for command in helps:
        assert call(prefix, command, "--version").stdout == f"{command.split()[0]} {version}\n"
        assert f"parsec_prof {version}" in page_of(prefix, command).read_text()


@pytest.mark.skipif("-fsanitize" in (BUILD / "compile_commands.json").read_text(),
                    reason="nothing can be preloaded before a sanitizer")
def test_the_options_in_a_help_are_those_that_are_accepted(prefix, helps):
    for command in helps.keys() - {"parsec-prof"}:
        listed = programs.flags(helps[command])
        takes = {name: str(int(bool(listed.get(what, what)))) for name, what in listed.items()}
        if command == "parsec-prof params":
            del takes["--mca"]  # the recorder reads that one
        shown = call(prefix, command, env={"LD_PRELOAD": BUILD / "tests/show_flags.so"}).stdout
        assert dict(map(str.split, shown.splitlines())) == takes, command


def test_a_flag_has_one_spelling(helps):
    meanings = {}
    for text in helps.values():
        for name, what in programs.flags(text).items():
            assert meanings.setdefault(name, what) == what, name


def test_examples_use_listed_options(helps):
    for text in helps.values():
        for line in text.split("Examples:")[1].split("\n\n")[0].splitlines():
            command = max((name for name in helps if f" {name} " in line), key=len, default="")
            if command and not line.startswith("  #"):
                words = re.split(r" -- | \| ", line.split(command)[1])[0].split()
                flags = {word for word in words if re.match(r"--?\w", word)}
                assert flags <= programs.flags(helps[command]).keys(), line


def test_the_lists_of_commands_and_formats_are_whole(prefix, helps):
    texts = {path.stem for path in (ROOT / "tools/cli/help").glob("parsec-prof-*.txt")}
    assert texts == {name.replace(" ", "-") for name in helps if " " in name}
    refusal = call(prefix, "parsec-prof export", "-f", "?", "-o", "x", "y", status=2).stderr
    formats = re.search("choose among (.*)", refusal)[1].split(", ")
    assert programs.items(helps["parsec-prof export"], "Formats") == formats


def test_there_is_no_page_without_its_program(prefix, helps):
    assert set(prefix.rglob("man1/*")) == {page_of(prefix, command) for command in helps}


def test_references_lead_somewhere(helps):
    for text in helps.values():
        for name in re.findall(r"(\S+)\(1\)", text):
            assert Path(ROOT, "tools/cli/help", f"{name}.txt").is_file()
        for name in re.findall(r"\w+\.md", text):
            assert Path(ROOT, "docs", name).is_file()


@pytest.mark.skipif(not shutil.which("mandoc"), reason="there is no mandoc")
def test_pages_are_valid_and_say_all_that_the_help_does(prefix, helps):
    def words(text):
        return re.findall(r"[^\s`#$]+", text.lower().replace("`", "").replace(":", ""))

    for command, text in helps.items():
        page = page_of(prefix, command)
        lint = subprocess.run(["mandoc", "-Tlint", "-Wwarning", page], stdout=subprocess.PIPE,
                              text=True)
        # help2man dates a page by its month.
        assert [line for line in lint.stdout.splitlines() if "cannot parse date" not in line] == []
        shown = re.sub(".\b", "", run("mandoc", "-Tascii", "-Owidth=999", page).stdout)
        body = shown.split("SYNOPSIS")[1].replace("DESCRIPTION", "").split("The manual is in")[0]
        examples = text.split("Examples:")[1].split("\n\n")[0]
        for example in re.findall(r"^  ([^#].*)", examples, re.MULTILINE):
            assert f"$ {example}\n" in shown
        assert sorted(words(body)) == sorted(words(text)[1:]), command
