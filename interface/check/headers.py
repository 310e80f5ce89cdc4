"""What the installed headers declare: Clang parses them, and a probe prints their numbers."""

import json
import os
import re
from pathlib import Path
from typing import Any, Iterator

from facts import Installation, Topic

Node = dict[str, Any]

PRIVATE_HEADERS = {"parsec_prof/idle.h"}
PARSEC_HEADERS = "parsec_prof/dropin"
NOT_PROMISED = re.compile(r"PARSEC_PROF_VERSION.*|.*_|reserved")
# The reader owns the structs that it hands out, so they can grow, but for those that come in arrays
# or inside others.
HANDED_OUT = re.compile(r"dbp_(?!(field|information|stream|task)_t)\w+")
ARITHMETIC = re.compile(r"([-+~!=()<>|&*/% ]|\b(\d\w*|[A-Z]\w*|\w+_t|unsigned|int|[a-z])\b)+")
PROBE = """#include <stddef.h>
#include <stdio.h>
#define SHOW(x) printf((x) < 0 ? "%%lld\\n" : "%%llu\\n", (long long)(x))
int main(void) {
%s
}
"""


class Reader:
    """Collects facts in which @N@ stands for the value of an expression, until finish()."""

    def __init__(self, installation: Installation) -> None:
        self.installation = installation
        self.folder = installation.prefix / "include"
        names = (str(path.relative_to(self.folder)) for path in self.folder.rglob("*.h"))
        self.topic: Topic = {name: {} for name in sorted(names) if name not in PRIVATE_HEADERS}
        self.includes = "".join(f"#include <{name}>\n" for name in self.topic)
        self.numbers: list[str] = []
        self.file = ""

    def clang(self, *flags: str, text: str = "") -> str:
        return self.installation.output(
            os.environ.get("CLANG", "clang"), "-std=gnu11", "-w", f"-I{self.folder}",
            f"-I{self.folder}/{PARSEC_HEADERS}", *flags, "-xc", "-", text=self.includes + text)

    def header(self, path: str) -> str:
        """Empty for one that is not ours."""
        name = os.path.relpath(Path(path or "/"), self.folder)
        return name if name in self.topic else ""

    def number(self, expression: str) -> str:
        self.numbers.append(expression)
        return f"@{len(self.numbers) - 1}@"

    def follow(self, tree: Any) -> None:
        """Clang names a location's file only where it differs from the one before."""
        if isinstance(tree, dict):
            self.file = tree.get("file", self.file)
            tree = [value for key, value in tree.items() if key != "includedFrom"]
        for branch in tree if isinstance(tree, list) else []:
            self.follow(branch)

    def declarations(self) -> Iterator[tuple[str, Node]]:
        for node in json.loads(self.clang("-fsyntax-only", "-Xclang", "-ast-dump=json"))["inner"]:
            self.follow(node["loc"])
            header = self.header(self.file)
            self.follow(node)
            is_promised = not NOT_PROMISED.fullmatch(node.get("name", ""))
            if header and is_promised and not node.get("isImplicit"):
                yield header, node

    def struct(self, name: str, node: Node) -> Iterator[tuple[str, str]]:
        members = list(fields(node))
        rule = (", starts with its size" if members[0]["name"] == "size"
                else ", handed out" if HANDED_OUT.fullmatch(name) else "")
        yield f"struct {name}", f"{self.number(f'sizeof({name})')} bytes{rule}"
        for member in members:
            if not NOT_PROMISED.fullmatch(member["name"]):
                offset = self.number(f"offsetof({name}, {member['name']})")
                yield f"field {name}.{member['name']}", f"at {offset}, {type_of(member)}"

    def describe(self, node: Node, typedefs: dict[str, str]) -> Iterator[tuple[str, str]]:
        kind, name = node["kind"], node.get("name", "")
        if kind == "FunctionDecl":
            yield f"{'inline' if node.get('inline') else 'function'} {name}", type_of(node)
        elif kind == "VarDecl":
            yield f"variable {name}", "thread-local " * ("tls" in node) + type_of(node)
        elif kind == "TypedefDecl" and not defined_by(node):
            yield f"type {name}", type_of(node)
        elif kind == "RecordDecl" and node.get("completeDefinition"):
            yield from self.struct(typedefs.get(node["id"], f"{node['tagUsed']} {name}"), node)
        elif kind == "RecordDecl" and node["id"] in typedefs:
            yield f"type {typedefs[node['id']]}", "opaque"
        elif kind == "EnumDecl":
            if node["id"] in typedefs:
                yield f"type {typedefs[node['id']]}", "enum"
            for member in children(node, "EnumConstantDecl"):
                yield f"constant {member['name']}", self.number(member["name"])

    def read_declarations(self) -> None:
        nodes = list(self.declarations())
        typedefs = {defined_by(node): node["name"] for _, node in nodes
                    if node["kind"] == "TypedefDecl"}
        for header, node in nodes:
            self.topic[header].update(self.describe(node, typedefs))

    def macros(self) -> list[tuple[str, str]]:
        """The header of each, and a use of it: `NAME` or `NAME(a,b)`."""
        found: dict[str, tuple[str, str]] = {}
        header = ""
        for line in self.clang("-E", "-dD").splitlines():
            if match := re.match(r'# \d+ "(.*)"', line):
                header = self.header(match[1])
            elif match := re.match(r"#undef (\w+)", line):
                found.pop(match[1], None)
            elif header and (match := re.match(r"#define (\w+)(\(.*?\))? +\S", line)):
                letters = "abcdefghijkl"[:match[2].count(",") + 1] if match[2] else ""
                call = match[2] if match[2] in (None, "()") else f"({','.join(letters)})"
                if not NOT_PROMISED.fullmatch(match[1]):
                    found[match[1]] = (header, match[1] + (call or ""))
        return list(found.values())

    def read_macros(self) -> None:
        """Numbers, strings and formulas end up in programs. Other macros need only stay."""
        macros = self.macros()
        uses = "".join(f"@@ {use}\n" for _, use in macros)
        texts = self.clang("-E", "-P", text=uses).split("@@")[1:]
        for (header, use), text in zip(macros, map(str.strip, texts)):
            if text.startswith('"'):
                self.topic[header][f"constant {use}"] = re.sub(r'"\s+"', "", text)
            elif not ARITHMETIC.fullmatch(text):
                self.topic[header][f"macro {use}"] = ""
            elif "(" in use:
                self.topic[header][f"macro {use}"] = text.replace(" ", "")
            else:
                self.topic[header][f"constant {use}"] = self.number(use)

    def read_includes(self) -> None:
        """A program may count on what one header brings with it, by whatever way."""
        for header, section in self.topic.items():
            reached = [header]
            for name in reached:
                text = (self.folder / name).read_text()
                for word in re.findall(r'^ *# *include [<"](.*)[>"]', text, re.MULTILINE):
                    reached += [other for other in self.topic if other not in reached
                                and word in (other, other.removeprefix(f"{PARSEC_HEADERS}/"))]
            section.update({f"include {name}": "" for name in sorted(reached[1:])})

    def finish(self) -> Topic:
        self.clang("-o", "probe", text=PROBE % "\n".join(f"SHOW({x});" for x in self.numbers))
        values = self.installation.output("./probe").split()
        return {header: {name: re.sub(r"@(\d+)@", lambda match: values[int(match[1])], value)
                         for name, value in section.items()}
                for header, section in self.topic.items()}


def children(node: Node, kind: str) -> list[Node]:
    return [child for child in node.get("inner", []) if child["kind"] == kind]


def fields(node: Node) -> Iterator[Node]:
    """Those of an anonymous union or struct count as the outer one's."""
    for child in node.get("inner", []):
        if child["kind"] == "RecordDecl":
            yield from fields(child)
        elif child["kind"] == "FieldDecl" and "name" in child:
            yield child


def defined_by(typedef: Node) -> str:
    """The id of the struct or enum that a typedef also declares, if any."""
    return str(typedef["inner"][0].get("ownedTagDecl", {}).get("id", ""))


def type_of(node: Node) -> str:
    return str(node["type"]["qualType"]).replace(" [", "[")


def read(installation: Installation) -> Topic:
    reader = Reader(installation)
    reader.read_includes()
    reader.read_declarations()
    reader.read_macros()
    return reader.finish()


def version(installation: Installation) -> str:
    """MAJOR.MINOR"""
    text = (installation.prefix / "include/parsec_prof/base.h").read_text()
    return ".".join(re.findall(r"#define PARSEC_PROF_VERSION_M\w+ (\d+)", text))
