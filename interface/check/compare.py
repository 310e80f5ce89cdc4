"""Sorts the differences between a recorded interface and the present one."""

import re
from dataclasses import dataclass, field

from facts import Interface, Section

# An absent optional library takes whole sections of these with it, or all of another topic.
OPTIONAL_TOPICS = {"headers", "parameters", "programs", "symbols"}
GROWING_STRUCT = re.compile(r"(\d+) bytes, (starts with its size|handed out)")


@dataclass
class Rules:
    version: str  # MAJOR.MINOR of the present interface
    is_partial: bool  # whether optional libraries may be absent
    is_released: bool = False  # whether the old interface is that of a release


@dataclass
class Differences:
    breaks: list[str] = field(default_factory=list)
    additions: list[str] = field(default_factory=list)
    not_built: list[str] = field(default_factory=list)


def has_grown(old: str, new: str) -> bool:
    before, after = GROWING_STRUCT.fullmatch(old), GROWING_STRUCT.fullmatch(new)
    return bool(before and after and before[2] == after[2] and int(before[1]) < int(after[1]))


def objection(topic: str, name: str, value: str, old: Section, rules: Rules) -> str:
    """Why something new breaks what there was, or nothing."""
    if topic == "symbols" and value:
        if rules.is_released and value in old.values():
            return f"is new, but {value} has been released"
        if not value.endswith(f"_{rules.version}"):
            return f"is new in {rules.version}, but has the version {value}"
    if topic == "headers" and name.startswith("field "):
        struct = GROWING_STRUCT.fullmatch(old.get("struct " + re.split(r"[ .]", name)[1], ""))
        offset = int(re.findall(r"\d+", value)[0])
        if struct and struct[2] == "starts with its size" and offset < int(struct[1]):
            return f"is new, but within the {struct[1]} bytes that older programs say they fill"
    return ""


def compare_section(found: Differences, topic: str, title: str, old: Section, new: Section,
                    rules: Rules) -> None:
    for name, value in old.items():
        if name not in new:
            found.breaks.append(f"{title}: {name} was removed")
        elif new[name] != value:
            kind = found.additions if has_grown(value, new[name]) else found.breaks
            kind.append(f"{title}: {name} was `{value}`, and is now `{new[name]}`")
    for name, value in new.items():
        if name not in old:
            why = objection(topic, name, value, old, rules)
            (found.breaks if why else found.additions).append(f"{title}: {name} {why or 'is new'}")


def compare(old: Interface, new: Interface, rules: Rules) -> Differences:
    found = Differences()
    for topic, sections in new.items():
        recorded = old.get(topic, {})
        may_be_absent = rules.is_partial and (topic in OPTIONAL_TOPICS or not sections)
        for title in sorted(recorded.keys() | sections.keys()):
            if title not in sections and may_be_absent:
                found.not_built.append(title)
            elif title not in sections:
                found.breaks.append(f"{title} was removed from the {topic}, or was not built")
            else:
                if title not in recorded:
                    found.additions.append(f"{title} is new among the {topic}")
                compare_section(found, topic, title, recorded.get(title, {}), sections[title],
                                rules)
    return found
