"""The commands and flags of the installed programs, from their help, and the parameters."""

import re

from facts import Installation, Section, Topic

CHOICES = {"Commands": "command", "Formats": "format", "Presets": "preset"}
# Their defaults only affect speed or size, so they are not promised.
TUNING = {"pins_ompt_window", "profile_buffer_size", "profile_compression", "profile_io_core",
          "profile_io_threads"}


def items(text: str, heading: str) -> list[str]:
    """The terms that a section of a help text explains."""
    section = re.search(rf"^{heading}:\n((?:.+\n)+)", text, re.MULTILINE)
    return re.findall(r"^ {2,6}(\S+(?: \S+)*)", section[1], re.MULTILINE) if section else []


def flags(text: str) -> Section:
    section = {}
    for term in items(text, "Options"):
        short, _, rest = term.rpartition(", ")
        name, *values = rest.split()
        section[name] = ("", "1 value", "2 values")[len(values)]
        if short:
            section[short] = name
    return section


def helps(installation: Installation) -> dict[str, str]:
    """By what the user types, such as `parsec-prof run`."""
    texts = {}
    for path in sorted(installation.prefix.glob("bin/*")):
        text = texts[path.name] = installation.output(path, "--help")
        for command in items(text, "Commands"):
            own = installation.output(path, command, "--help")
            if own != text:
                texts[f"{path.name} {command}"] = own
    return texts


def read(installation: Installation) -> Topic:
    return {command: {**{f"{kind} {name}": "" for heading, kind in CHOICES.items()
                         for name in items(text, heading)}, **flags(text)}
            for command, text in helps(installation).items()}


def read_parameters(installation: Installation) -> Topic:
    section: Section = {}
    topic = {"recorder": section}
    for line in installation.output(installation.program("parsec-prof"), "params").splitlines():
        if match := re.match(r"Module (\S+) \(", line):
            section = topic.setdefault(f"module {match[1]}", {})
        elif match := re.match(r" {0,2}(\w+) \((default: .*)\)", line):
            section[match[1]] = "" if match[1] in TUNING else match[2]
    return topic
