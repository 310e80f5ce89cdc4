"""The Debian packages, unpacked into a folder: what they depend on, and that they work."""

import re
import shutil
from pathlib import Path

import h5py
import pytest
from harness import BUILD, run
from outside import HOST, build_and_check_hosts, configure, needs_plain_build

pytestmark = [
    needs_plain_build,
    pytest.mark.skipif(not all(map(shutil.which, ["dpkg-shlibdeps", "file"])),
                       reason="dpkg-dev or file is absent"),
]

LIBRARIES, HEADERS, TOOLS = "libparsec-prof1", "libparsec-prof-dev", "parsec-prof"


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, timeout=1000)
    return {path.name.split("_")[0]: path for path in folder.glob("*.deb")}


def unpack(packages, *names):
    """Returns the prefix."""
    for name in names:
        run("dpkg-deb", "--extract", packages[name], "root")
    return next(Path("root").resolve().rglob("share")).parent


def depends(path):
    field = run("dpkg-deb", "--field", path, "Depends").stdout
    return [entry.split()[0] for entry in field.split(",")]


def test_a_host_needs_no_heavy_library(packages):
    assert depends(packages[HEADERS]) == [LIBRARIES]
    light = [re.fullmatch(r"libc6|libgcc-s1|zlib1g|lib(hwloc|isal|dw|elf)\d\w*", name)
             for name in depends(packages[LIBRARIES])]
    assert len(light) >= 2 and all(light)
    shlibs = run("dpkg-deb", "--info", packages[LIBRARIES], "shlibs").stdout
    assert f"libparsec_prof 1 {LIBRARIES} (>= 1." in shlibs


def test_each_library_that_a_package_links_is_among_its_dependencies(packages):
    for name, path in packages.items():
        run("dpkg-deb", "--extract", path, name)
        files = [file for file in Path(name).rglob("*") if file.is_file()]
        needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", *files, status=None).stdout)
        others = set(depends(path)) - {LIBRARIES}
        provided = run("dpkg-query", "--listfiles", *others).stdout if others else ""
        if LIBRARIES in (name, *depends(path)):
            provided += run("dpkg-deb", "--contents", packages[LIBRARIES]).stdout
        assert [library for library in needed if f"/{library}" not in provided] == [], name


def test_the_packages_share_out_an_installation_and_strip_it(packages):
    owners = {}
    for name, path in packages.items():
        for line in run("dpkg-deb", "--contents", path).stdout.splitlines():
            if not line.startswith("d"):
                assert owners.setdefault(line.split()[5], name) == name
    prefix = unpack(packages, *packages)
    run("cmake", "--install", BUILD, "--prefix", "plain")
    for path in Path("plain").rglob("*"):
        packed = prefix / path.relative_to("plain")
        assert packed.exists() or Path(f"{packed}.gz").exists() or path.name == "LICENSE"
    kinds = run("file", *prefix.rglob("*")).stdout
    assert ", stripped" in kinds and "not stripped" not in kinds


def test_hosts_build_on_the_libraries_and_headers_alone(packages):
    prefix = unpack(packages, LIBRARIES, HEADERS)
    assert not (prefix / "bin").exists()
    configure("-DLANGUAGE=C", f"-DCMAKE_PREFIX_PATH={prefix}")
    build_and_check_hosts()


def test_the_tools_profile_a_host_without_the_headers(packages):
    prefix = unpack(packages, LIBRARIES, HEADERS)
    libdir = next(prefix.rglob("pkgconfig")).parent
    flags = run("pkg-config", "--cflags", "--libs", "parsec_prof", "dbpreader",
                env={"PKG_CONFIG_PATH": libdir / "pkgconfig"}).stdout
    run("cc", HOST / "host.c", "-o", "host", *flags.split(), f"-Wl,-rpath,{libdir}")
    shutil.rmtree("root")
    tools = unpack(packages, LIBRARIES, TOOLS) / "bin"
    assert run(tools / "parsec-prof", "run", "-o", "host", "--", "./host").stdout == "7 spans\n"
    assert "in 7 tasks" in run(tools / "parsec-prof", "report", "host-0.prof").stdout
    assert "print_steals" in run(tools / "parsec-prof", "params").stdout
    run(tools / "dbpreader", "check", "host-0.prof")
    if (BUILD / "bin/prof2h5").exists():
        run(tools / "prof2h5", "-o", "host.h5", "host-0.prof")
        with h5py.File("host.h5") as file:
            assert len(file["events"]) == 7
