"""The public names of the Python package and of the Fortran module."""

import ast
import re

from facts import ROOT, Installation, Section, Topic

PACKAGE = ROOT / "contrib/python/parsec_prof"


def function(name: str, node: ast.FunctionDef) -> Section:
    """What a call must give is one fact, so that only an optional argument is an addition."""
    if any("property" in ast.unparse(decorator) for decorator in node.decorator_list):
        return {name: "property"}
    placed = [argument.arg for argument in node.args.args if argument.arg != "self"]
    named = [argument.arg for argument in node.args.kwonlyargs]
    needed = placed[:len(placed) - len(node.args.defaults)]
    section = {name: "({})".format(", ".join(
        needed + [word for word, default in zip(named, node.args.kw_defaults) if not default]))}
    section.update({f"{name}({word}=)": f"argument {number}"
                    for number, word in enumerate(placed, 1) if word not in needed})
    section.update({f"{name}({word}=)": "" for word in named})
    return section


def attributes(name: str, node: ast.ClassDef) -> Section:
    """To a caller, those that its methods set are as good as properties."""
    names = re.findall(r"^ *self\.([a-z]\w*)(?::.*)? = ", ast.unparse(node), re.MULTILINE)
    return {f"{name}.{attribute}": "property" for attribute in names}


def python() -> Section:
    nodes = [node for path in sorted(PACKAGE.glob("*.py"))
             for node in ast.parse(path.read_text()).body]
    public = next(ast.literal_eval(node.value) for node in nodes
                  if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__")
    section: Section = {}
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and node.name in public:
            section.update(function(node.name, node))
        elif isinstance(node, ast.ClassDef) and node.name in public:
            section.update(attributes(node.name, node))
            for member in node.body:
                if isinstance(member, ast.FunctionDef) and not member.name.startswith("_"):
                    section.update(function(f"{node.name}.{member.name}", member))
    return section


def read(installation: Installation) -> Topic:
    source = (installation.prefix / "include/parsec_prof/parsec_prof.f90").read_text()
    names = re.findall(r"\w+", " ".join(re.findall(r"public ::(.*)", source)))
    return {"Python": python(), "Fortran": dict.fromkeys(names, "")}
