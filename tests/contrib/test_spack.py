"""The Spack recipe, loaded under a stand-in for Spack, against our real CMake files."""

import re
import runpy
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from harness import ROOT, run

REPOSITORY = ROOT / "contrib/spack/spack_repo/parsec_prof"


class CMakePackage:
    variants_on = ()

    def define(self, variable, value):
        return f"-D{variable}={'ON' if value else 'OFF'}"

    def define_from_variant(self, variable, variant):
        return self.define(variable, variant in self.variants_on)


@pytest.fixture
def spack(monkeypatch):
    directives = Mock(CMakePackage=CMakePackage)
    for module in "spack.package", "spack_repo.builtin.build_systems.cmake":
        monkeypatch.setitem(sys.modules, module, directives)
    recipe = runpy.run_path(REPOSITORY / "packages/parsec_prof/package.py")
    directives.package = recipe["ParsecProf"]()
    return directives


def test_the_recipe_builds_the_clone_that_holds_it(spack):
    assert spack.package.git == ROOT.as_uri()
    assert f"namespace: {REPOSITORY.name}\n" in (REPOSITORY / "repo.yaml").read_text()


def test_each_switch_has_a_variant_with_a_dependency(spack):
    result = run("cmake", "-S", ROOT, "-B", "build", *spack.package.cmake_args())
    assert "not used by the project" not in result.stderr
    cache = Path("build/CMakeCache.txt").read_text()
    switches = dict(re.findall(r"^PARSEC_PROF_WITH_(\w+):\w+=(.*)", cache, re.M))
    variants = [call.args[0] for call in spack.variant.call_args_list]
    assert switches == {name.upper(): "OFF" for name in variants}
    conditions = {call.kwargs.get("when") for call in spack.depends_on.call_args_list}
    assert conditions == {None, *(f"+{name}" for name in variants)}

    spack.package.variants_on = ["hwloc"]
    assert [a for a in spack.package.cmake_args() if "=ON" in a] == ["-DPARSEC_PROF_WITH_HWLOC=ON"]
