"""The facts that make up an interface, and the text files that record them."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Union

ROOT = Path(__file__).resolve().parents[2]

Section = dict[str, str]  # a name, and what is promised about it
Topic = dict[str, Section]  # by header, library, program or table
Interface = dict[str, Topic]  # by the name of its file

HEADING = "# Written by `scripts/interface record`: see docs/compatibility.md.\n"


class Failure(Exception):
    """The interface cannot be read."""


@dataclass
class Installation:
    prefix: Path
    scratch: Path

    def program(self, name: str) -> Path:
        return self.prefix / "bin" / name

    def output(self, *command: Union[str, Path], status: int = 0, text: str = "") -> str:
        """Runs a command on `text`, out of reach of the user's parameters and language."""
        variables = {k: v for k, v in os.environ.items() if not k.startswith("PARSEC_MCA_")}
        variables.update(HOME=str(self.scratch), LC_ALL="C")
        try:
            result = subprocess.run(command, input=text, capture_output=True, text=True,
                                    cwd=self.scratch, env=variables)
        except OSError as error:
            raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
        if result.returncode != status:
            raise Failure(f"{command[0]} exited with {result.returncode}:\n{result.stderr}")
        return result.stdout


def load(folder: Path) -> Interface:
    interface: Interface = {}
    for path in sorted(folder.glob("*.txt")):
        topic = interface[path.stem] = {}
        section: Section = {}
        for line in path.read_text().splitlines():
            if line.startswith("["):
                section = topic.setdefault(line[1:-1], {})
            elif line and not line.startswith("#"):
                name, _, value = line.partition(": ")
                section[name] = value
    return interface


def save(interface: Interface, folder: Path) -> None:
    for file, topic in interface.items():
        lines = [HEADING]
        for title, section in sorted(topic.items()):
            lines.append(f"\n[{title}]\n")
            lines += [f"{name}: {value}\n" if value else f"{name}\n"
                      for name, value in section.items()]
        (folder / f"{file}.txt").write_text("".join(lines))
