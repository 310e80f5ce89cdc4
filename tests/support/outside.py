"""Builds and checks the hosts of host/, a project outside our tree."""

import os
import re
from pathlib import Path

import pytest
from harness import BUILD, run

HOST = Path(__file__).parents[1] / "project/host"

needs_plain_build = pytest.mark.skipif(
    "-fsanitize" in (BUILD / "compile_commands.json").read_text(),
    reason="a sanitized library needs a sanitized host",
)


def configure(*options, status=0):
    return run("cmake", "-S", HOST, "-B", "build", *options, status=status)


def check_host(path, shared, env=None):
    assert run(Path(path).resolve(), env=env).stdout == "7 spans\n"
    needed = re.findall(r"\[lib(parsec_prof|dbpreader)\.so", run("readelf", "-d", path).stdout)
    assert len(needed) == (2 if shared else 0)


def build_and_check_hosts():
    run("cmake", "--build", "build", "--parallel", os.cpu_count(),
        "--target", "host_shared", "host_static", "parsec_host", timeout=1000)
    check_host("build/host_shared", shared=True)
    check_host("build/host_static", shared=False)
    run(Path("build/parsec_host").resolve())
    assert Path("parsec-0.prof").is_file()
