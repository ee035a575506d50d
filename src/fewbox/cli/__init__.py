"""The `fewbox` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import logging
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import typer
from typer.core import TyperCommand

from fewbox.cli.allocator import keep_freed_memory
from fewbox.errors import FewboxError

# Each is a module of this package that holds a function of the same name.
COMMANDS = (
    "demo",
    "detect",
    "inventory",
    "studio",
    "simulate",
    "meshes",
    "teach",
    "evaluate",
    "check",
    "convert",
    "export",
    "train",
    "pretrain",
    "view",
    "prepare",
    "benchmark",
    "explain",
)


class _Command(TyperCommand):
    def format_epilog(self, context: Any, formatter: Any) -> None:
        """Lists the label formats in a command's help. Importing them any earlier would slow every start."""
        if any("--to" in parameter.opts for parameter in self.params):
            from fewbox.io.labels import FORMATS

            with formatter.section("Label formats"):
                formatter.write_dl([(name, ", ".join(FORMATS[name].aliases)) for name in sorted(FORMATS)])


app = typer.Typer(
    help="Label a few boxes, find the rest: few-shot 3D object detection in point clouds.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _name in COMMANDS:
    app.command(cls=_Command)(getattr(import_module(f"fewbox.cli.{_name}"), _name))


def main() -> None:
    # Walking torch's and numba's objects, at import and again at exit, would cost most of a second.
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)
    keep_freed_memory()
    if isinstance(sys.stdout, TextIOWrapper):  # a name that the console cannot encode must not stop the work
        sys.stdout.reconfigure(errors="backslashreplace")
    notes = logging.getLogger("fewbox")
    notes.addHandler(logging.StreamHandler())
    notes.setLevel(logging.INFO)
    try:
        try:
            sys.exit(app(None if sys.argv[1:] else ["--help"], standalone_mode=False))
        finally:
            _flush_results()
    except OSError as error:  # a full disk, in a library or on standard output
        sys.exit(f"fewbox: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
    except FewboxError as error:
        sys.exit(f"fewbox: {error}")
    except typer.TyperException as error:  # a usage error
        print(f"fewbox: {' '.join(error.format_message().split())} See --help.", file=sys.stderr)
        sys.exit(2)


def _flush_results() -> None:
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it ends
        raise


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # it would report its objects as leaks
        gc.freeze()
