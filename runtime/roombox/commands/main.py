"""Find the subcommand, run it, and turn our errors into one message and exit code 2."""

import importlib
import os
import re
import sys
from pathlib import Path
from types import ModuleType

from roombox.commands.options import Parser
from roombox.errors import RoomboxError
from roombox.files import writing

_BUILT_IN = ("demo", "run", "doctor", "bench")


def _commands(wanted: str | None) -> dict[str, ModuleType]:
    """Only the wanted one where it is built in: looking for the others' entry points would slow its start."""
    if wanted in _BUILT_IN:
        return {wanted: importlib.import_module(f"roombox.commands.{wanted}")}
    from importlib.metadata import entry_points

    built_in = {name: importlib.import_module(f"roombox.commands.{name}") for name in _BUILT_IN}
    return built_in | {point.name: point.load() for point in entry_points(group="roombox.commands")}


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = Parser(prog="roombox", description="The room a camera stands in, live.")
    subparsers = parser.add_subparsers(dest="command", required=True)
    commands = _commands(arguments[0] if arguments else None)
    for name, module in commands.items():
        module.add_arguments(subparsers.add_parser(name, help=module.__doc__, description=module.__doc__))
    args = parser.parse_args(arguments)
    for value in vars(args).values():
        for path in value if isinstance(value, list) else [value]:
            # It would be shown in pieces, or become folders that are named after its password.
            if isinstance(path, Path) and re.match(r"\w\w+:/", str(path)) and not os.path.lexists(path.parts[0]):
                parser.error(f"{path} is a URL, where a file is needed: download it, or give it as the source")
    try:
        commands[args.command].run(args)
        with writing("standard output"):
            sys.stdout.flush()
    except RoomboxError as error:
        print(f"roombox: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        return 141
    except KeyboardInterrupt:
        return 130
    finally:
        _drop_unwritable_output()
    return 0


def _drop_unwritable_output() -> None:
    """Python flushes standard output once more as it exits, which would fail again."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
