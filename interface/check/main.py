"""Checks an installation against the recorded interface, or records what it adds."""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import bindings
import facts
import headers
import outputs
import programs
import symbols
from compare import Rules, compare


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/interface", description=__doc__)
    parser.add_argument("action", nargs="?", choices=["check", "record"], default="check")
    parser.add_argument("--prefix", type=Path, required=True, help="the installation")
    parser.add_argument("--record", type=Path, default=facts.ROOT / "interface", metavar="DIR",
                        help="the folder of the record")
    parser.add_argument("--released", type=Path, metavar="DIR",
                        help="the folder of the last release's record")
    parser.add_argument("--partial", action="store_true",
                        help="check: pass over what an absent optional library leaves out")
    parser.add_argument("--unreleased", action="store_true",
                        help="record: accept breaks too, as what they change was never released")
    arguments = parser.parse_args()
    if arguments.partial if arguments.action == "record" else arguments.unreleased:
        parser.error("--partial is for check, and --unreleased for record")
    return arguments


def show(heading: str, lines: list[str]) -> None:
    if lines:
        print(heading, *lines, sep="\n  ")


def read(installation: facts.Installation) -> tuple[facts.Interface, list[str]]:
    """The interface, and what is wrong with its symbols."""
    libraries = symbols.read_all(installation)
    present = {
        "bindings": bindings.read(installation),
        "headers": headers.read(installation),
        "json": outputs.read_json(installation),
        "parameters": programs.read_parameters(installation),
        "programs": programs.read(installation),
        "symbols": symbols.to_record(installation, libraries),
        "tables": outputs.read_hdf5(installation),
    }
    return present, list(symbols.faults(libraries, present["headers"]))


def act(arguments: argparse.Namespace, installation: facts.Installation) -> bool:
    present, faults = read(installation)
    rules = Rules(headers.version(installation), arguments.partial)
    found = compare(facts.load(arguments.record), present, rules)
    released = facts.load(arguments.released) if arguments.released else {}
    broken = compare(released, present, replace(rules, is_released=True)).breaks if released else []
    is_recording = arguments.action == "record"
    show("Not built, so not checked:", found.not_built)
    show("The libraries export the wrong symbols:", faults)
    show("The last release promised otherwise:", broken)
    show("These changes break programs that use the recorded interface:",
         [line for line in found.breaks if line not in broken])
    show("Additions:" if is_recording else
         "These additions are not recorded. To keep them for good, run `scripts/interface record`:",
         found.additions)
    if faults or broken or (found.breaks and not arguments.unreleased):
        print(f"{'Nothing was recorded' if is_recording else 'The check failed'}.",
              "docs/compatibility.md says what may change.")
        return False
    if is_recording:
        facts.save(present, arguments.record)
    elif found.additions:
        return False
    count = sum(len(section) for topic in present.values() for section in topic.values())
    print(f"The interface is as recorded: {count} facts.")
    return True


def main() -> int:
    arguments = parse_arguments()
    if not (arguments.prefix / "include/parsec_prof.h").is_file():
        sys.exit(f"{arguments.prefix} holds no installation of parsec_prof with its headers")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            return not act(arguments, facts.Installation(arguments.prefix.resolve(), Path(scratch)))
        except facts.Failure as failure:
            sys.exit(f"cannot read the interface: {failure}")


if __name__ == "__main__":
    sys.exit(main())
