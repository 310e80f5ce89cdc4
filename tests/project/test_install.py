"""Builds C and C++ hosts outside the tree: on a moved installation, and as a parent project."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, run
from outside import HOST, build_and_check_hosts, check_host, configure, needs_plain_build

pytestmark = needs_plain_build


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="module")
def libdir(prefix):
    return next(prefix.rglob("libparsec_prof.a")).parent


@pytest.mark.parametrize("language", ["C", "CXX"])
def test_find_package(prefix, language):
    configure(f"-DLANGUAGE={language}", f"-DCMAKE_PREFIX_PATH={prefix}")
    build_and_check_hosts()
    assert Path(Path("build/modules.txt").read_text(), "pins_print_steals.so").is_file()


def test_find_package_says_what_a_static_library_lacks(prefix):
    result = configure("-DLANGUAGE=C", f"-DCMAKE_PREFIX_PATH={prefix}",
                       "-DCOMPONENTS=parsec_prof_static", "-Dparsec_prof_z_LIBRARY=", status=1)
    assert "parsec_prof::parsec_prof_static, which needs libz" in " ".join(result.stderr.split())


def test_the_package_files_have_the_version_of_the_programs(prefix, libdir):
    version = re.search(r"\d+\.\d+\.\d+", run(prefix / "bin/dbpreader", "--version").stdout)[0]
    major, minor, _ = map(int, version.split("."))
    for path in libdir.glob("pkgconfig/*.pc"):
        assert {f"Name: {path.stem}", f"Version: {version}"} <= set(path.read_text().splitlines())
    dynamic = run("readelf", "-d", libdir / "libparsec_prof.so").stdout
    assert f"soname: [libparsec_prof.so.{major}]" in dynamic
    for wanted, status in (version, 0), (major, 0), (f"{major}.{minor + 1}", 1), (major + 1, 1):
        configure("-DLANGUAGE=C", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DVERSION={wanted}",
                  status=status)


def check_as_a_parent_project(our_folder, build_type=""):
    cache = Path("build/CMakeCache.txt").read_text()
    assert f"CMAKE_BUILD_TYPE:STRING={build_type}\n" in cache
    assert not re.search(r"^(HWLOC|PAPI|HDF5|OTF2|CPACK)_", cache, re.M)
    assert Path(our_folder, "tools").is_dir() and not Path(our_folder, "tests").exists()
    build_and_check_hosts()
    run("cmake", "--build", "build", "--target", "pins_print_steals")
    assert Path(Path("build/modules.txt").read_text(), "pins_print_steals.so").is_file()


def test_add_subdirectory():
    configure("-DLANGUAGE=C", f"-DSOURCE_TREE={ROOT}", "-DCMAKE_BUILD_TYPE=Debug",
              "-DCMAKE_DEBUG_POSTFIX=_d", "-DCMAKE_UNITY_BUILD=ON", "-DBUILD_SHARED_LIBS=ON")
    check_as_a_parent_project("build/parsec_prof", "Debug")


def test_fetch_content():
    # A repository of the files as they are now, as this tree may have none, or changes.
    run("git", "init", "--bare", "origin")
    git = ("git", "--git-dir=origin", f"--work-tree={ROOT}", "-c", "user.name=test",
           "-c", "user.email=test@example.invalid")
    for command in ("add", "--all"), ("commit", "--message=Release"), ("tag", "release"):
        run(*git, *command)
    configure("-DLANGUAGE=CXX", f"-DGIT_URL={Path('origin').resolve().as_uri()}")
    check_as_a_parent_project("build/_deps/parsec_prof-build")


@pytest.mark.parametrize("suffix", ["", "_static"])
@pytest.mark.parametrize("compiler", ["cc", "c++"])
def test_pkg_config(libdir, compiler, suffix):
    flags = run("pkg-config", "--cflags", "--libs", "parsec_prof" + suffix, "dbpreader" + suffix,
                env={"PKG_CONFIG_PATH": libdir / "pkgconfig"}).stdout
    run(compiler, HOST / "host.c", "-o", "host", *shlex.split(flags))
    check_host("host", shared=not suffix, env={"LD_LIBRARY_PATH": libdir})


def test_pkg_config_finds_the_dropin(libdir):
    flags = run("pkg-config", "--cflags", "--libs", "parsec_prof_dropin",
                env={"PKG_CONFIG_PATH": libdir / "pkgconfig"}).stdout
    run("cc", HOST / "parsec_host.c", "-o", "host", *shlex.split(flags))
    run(Path("host").resolve(), env={"LD_LIBRARY_PATH": libdir})
    assert Path("parsec-0.prof").is_file()


@pytest.mark.skipif(not (BUILD / "lib/libparsec_prof_mpi.so").exists(), reason="no MPI backend")
def test_the_mpi_library_brings_the_recorder(prefix, libdir):
    flags = run("pkg-config", "--cflags", "--libs", "parsec_prof_mpi", "dbpreader",
                env={"PKG_CONFIG_PATH": libdir / "pkgconfig"}).stdout
    run("cc", HOST / "host.c", "-o", "host", *shlex.split(flags))
    check_host("host", shared=True, env={"LD_LIBRARY_PATH": libdir})
    configure("-DLANGUAGE=C", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build", "--target", "host_mpi")
    check_host("build/host_mpi", shared=True)


def test_installed_programs_use_the_libraries_beside_them(prefix):
    programs = list((prefix / "bin").iterdir())
    assert prefix / "bin/parsec-prof" in programs
    for path in programs:
        assert re.search(r"\d+\.\d+\.\d+", run(path, "--version").stdout)
        loaded = run("ldd", path).stdout
        for found in re.findall(r"lib(?:parsec_prof|dbpreader)\S* => (.*)", loaded):
            assert found.startswith(str(prefix))


def test_a_moved_installation_finds_its_modules(prefix, libdir):
    env = {"PKG_CONFIG_PATH": libdir / "pkgconfig"}
    folder = run("pkg-config", "--variable=moduledir", "parsec_prof", env=env).stdout
    assert Path(*shlex.split(folder), "pins_print_steals.so").is_file()
    assert "print_steals" in run(prefix / "bin/parsec-prof", "params").stdout


def test_package_files_name_no_folder_of_the_build(libdir):
    files = [*libdir.glob("pkgconfig/*"), *libdir.glob("cmake/parsec_prof/*")]
    assert len(files) >= 6
    for path in files:
        assert str(ROOT) not in path.read_text() and str(BUILD) not in path.read_text()


@pytest.mark.parametrize("language, standard", [("c", "c99"), ("c++", "c++11")])
def test_each_installed_header_stands_alone(prefix, language, standard):
    include = prefix / "include"
    headers = list(include.rglob("*.h"))
    assert include / "parsec_prof/module.h" in headers
    sources = [Path(f"{index}.c") for index in range(len(headers))]
    for source, header in zip(sources, headers):
        source.write_text(f"#include <{header.relative_to(include)}>\n")
    run("cc", "-x", language, f"-std={standard}", "-fsyntax-only", "-Wall", "-Wextra", "-Werror",
        "-I", include, "-I", include / "parsec_prof/dropin", *sources)


def test_the_tutorial_does_what_it_says(prefix, libdir):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    for source in (text for language, text in blocks if language == "c"):
        Path(re.match(r"/\* (\S+\.c)", source)[1]).write_text(source)
    env = {"PKG_CONFIG_PATH": libdir / "pkgconfig", "LD_LIBRARY_PATH": libdir,
           "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    # The prefix has a space, which pkg-config escapes for eval.
    script = "".join(text for language, text in blocks if language == "sh")
    script = re.sub(r"^cc ", "eval cc -Wall -Werror ", script, flags=re.M)
    result = run("sh", "-ec", script, env=env)
    promised = "".join(text for language, text in blocks if language == "text")
    assert result.stderr == promised and "pins_visits_least" in result.stdout
