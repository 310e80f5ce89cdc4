"""Runs every test in an empty folder of its own."""

import pytest


@pytest.fixture(scope="session", autouse=True)
def outside_the_tree(tmp_path_factory):
    """For shared fixtures, whose programs also have the current folder as their home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
