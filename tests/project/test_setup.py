"""scripts/setup, on a copy with its own package lists and stand-ins for the system's programs."""

import shutil
from pathlib import Path

import pytest
from harness import ROOT, run

STAND_INS = {
    "dpkg-query": 'case $4 in present) echo installed;; removed) echo config-files;; esac',
    "apt-get": 'echo "$*" >> "$HOME/log"; exit ${APT_STATUS:-0}',
    "sudo": 'echo sudo >> "$HOME/log"; "$@"',
    "id": "echo ${USER_ID:-0}",
}


@pytest.fixture(autouse=True)
def system(in_empty_folder):
    Path("packages").mkdir()
    Path("packages/some.txt").write_text("# a comment\npresent\nremoved\r\n\nabsent")
    Path("packages/whole.txt").write_text("present\n")
    shutil.copy(ROOT / "scripts/setup", ".")
    Path("bin").mkdir()
    for name in "dirname", "sed", "tr", "sort", "xargs", "echo", "grep", "env":
        Path("bin", name).symlink_to(shutil.which(name))
    for name, body in STAND_INS.items():
        Path("bin", name).write_text(f"#!/bin/sh\n{body}\n")
        Path("bin", name).chmod(0o755)
    Path("log").touch()


def setup_says(*args, status=0, **env):
    env = {"PATH": Path("bin").resolve(), "SKIP_SETUP": 0, **env}
    return run(Path("setup").resolve(), *args, status=status, env=env).stderr


@pytest.mark.parametrize("user", [0, 1000])
def test_only_missing_packages_are_installed(user):
    assert ": absent removed\n" in setup_says(USER_ID=user)
    log = Path("log").read_text()
    assert log.endswith("install -y --no-install-recommends absent removed\n")
    assert ("sudo" in log) == (user != 0)


def test_apt_is_not_run_without_need():
    assert setup_says("whole") == ""
    assert setup_says(SKIP_SETUP=1) == ""
    assert "would install: absent removed" in setup_says("--dry-run")
    assert "choose among: some whole" in setup_says("other", status=2)
    assert Path("log").read_text() == ""


def test_a_failure_says_what_to_do():
    assert "apt-get install absent removed" in setup_says(APT_STATUS=100, status=1)
    Path("bin/sudo").unlink()
    assert "there is no sudo" in setup_says(USER_ID=1000, status=1)


def test_another_system_gets_the_list():
    Path("bin/apt-get").unlink()
    assert "Debian packages: absent present removed" in setup_says()
