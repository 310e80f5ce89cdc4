"""What the manual mentions exists: its links, the tree's paths, and names, flags and parameters."""

import re

import pytest
from harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "CHANGELOG.md"]
FOLDERS = (".ci", "base", "bench", "cmake", "contrib", "interface", "mca", "parsec_prof", "scripts",
           "tests", "tools")
OUR_NAME = r"(?<![\w-])(?:parsec_prof|PARSEC_PROF|dbp|DBP|profile|pins)_\w+"
# Those of examples, and PaRSEC's.
OTHER_NAMES = {"parsec_prof_new_function", "pins_NAME_", "pins_visits", "pins_visits_least",
               "profile_jobs", "dbp_start", "profile_show_profiling_performance"}
HDF5_PATHS = {"parsec_prof/event_types"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them."""
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}


@pytest.fixture(scope="module")
def sources():
    """The words of the product, without its comments, as those can be stale too."""
    files = (path for folder in FOLDERS if folder != "tests" for path in (ROOT / folder).rglob("*"))
    text = "\n".join(path.read_text(errors="replace") for path in (*files, ROOT / "CMakeLists.txt")
                     if path.is_file() and path.suffix != ".pyc")
    return set(re.findall(r"\w+", re.sub(r"/\* .*?\*/", "", text, flags=re.S)))


@pytest.fixture(scope="module")
def flags():
    """By what the user types, such as `parsec-prof run`."""
    sections = re.findall(r"^\[(.*)\]\n((?:.+\n)*)", (ROOT / "interface/programs.txt").read_text(),
                          re.M)
    return {command: set(re.findall(r"^-[\w-]+", facts, re.M)) for command, facts in sections}


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        path = page.parent / target if target else page
        assert path.is_file(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = prose(PAGES[0])
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


@each_page
def test_paths_exist(page):
    paths = re.findall(rf"(?<![\w/<.-])(?:{'|'.join(FOLDERS)})/[\w/.*-]*\w", page.read_text())
    headers = re.findall(r"<(parsec\w*/[\w/]+\.h)>", page.read_text())
    assert [path for path in set(paths) - HDF5_PATHS
            if path == path.lower() and not any(ROOT.glob(path))] == []
    assert [header for header in headers
            if not any(any(ROOT.glob(f"{folder}/**/{header}")) for folder in FOLDERS)] == []


@each_page
def test_names_exist(page, sources):
    names = set(re.findall(OUR_NAME, page.read_text())) - sources
    stems = {name for name in names if name.endswith("_")
             and any(word.startswith(name) for word in sources)}
    assert names - stems - OTHER_NAMES == set()


@each_page
def test_commands_have_the_flags_that_they_are_given(page, flags):
    text = page.read_text().replace("\\\n", " ")
    commands = "|".join(sorted(flags, key=len, reverse=True))
    for command, rest in re.findall(rf"(?<![\w-])({commands})( [^`|&#\n]*)", text):
        given = set(re.findall(r" (--?[a-z][\w-]*)", rest.split(" -- ")[0]))
        assert given <= flags[command], command + rest


@each_page
def test_tables_of_options_list_real_ones(page, flags):
    cells = " ".join(re.findall(r"^\| `-[^|]*", prose(page), re.M))
    assert set(re.findall(r"`(--?[a-z][\w-]*)", cells)) <= set().union(*flags.values())
