"""The `sosproof` command: it registers the commands and turns errors into exit statuses."""

import atexit
import gc
import io
import json
import os
import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from sosproof import __version__

# Each is a module of this package with a function `command`, and may set Click's `CONTEXT` settings.
COMMANDS = (
    "certify",
    "prove",
    "verify",
    "show",
    "audit",
    "expand",
    "export",
    "hypercontractive",
    "sample",
    "cluster",
    "regress",
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"sosproof {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Exact sum-of-squares certificates: make them, check them and measure them.

    Exit status: 0 proved or done, 1 disproved or invalid, 2 unusable input, 3 undecided.
    """


def _application(arguments: list[str]) -> typer.Typer:
    application = typer.Typer(
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    application.callback()(_root)
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        module = import_module(f"sosproof.cli.{name}")
        summary = (module.command.__doc__ or "").partition("\n")[0]  # Click would cut it short
        settings = getattr(module, "CONTEXT", None)
        application.command(name, short_help=summary, context_settings=settings)(module.command)
    return application


def _fail(status: str, message: str, code: int, arguments: list[str]) -> NoReturn:
    from sosproof.runtime.text import printable

    if "--json" in arguments:
        print(json.dumps({"status": status, "lower": None, "upper": None, "report": message}))
    print(f"{status}:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    sys.exit(code)


def _run(arguments: list[str]) -> NoReturn:
    from sosproof.kernel.errors import InputError, InvalidCertificate

    try:
        command = typer.main.get_command(_application(arguments))
        sys.exit(command.main(arguments or ["--help"], prog_name="sosproof", standalone_mode=False))
    except SystemExit as stop:  # Typer turns a closed pipe into status 1, which here would mean "disproved"
        raise (stop.__context__ if isinstance(stop.__context__, BrokenPipeError) else stop) from None
    except InvalidCertificate as error:
        _fail("invalid", str(error), 1, arguments)
    except InputError as error:
        _fail("error", str(error), 2, arguments)
    except MemoryError:
        _fail("error", "out of memory", 2, arguments)
    except KeyboardInterrupt, typer.Abort:
        _fail("undecided", "interrupted", 130, arguments)
    except Exception as error:
        if hasattr(error, "format_message"):  # a usage error
            _fail("error", f"{error.format_message()} (see --help)", 2, arguments)
        if isinstance(error, BrokenPipeError) or os.environ.get("SOSPROOF_DEBUG"):
            raise
        # Python's own exit status after a traceback is 1, which here would mean "disproved".
        message = f"a fault in sosproof (SOSPROOF_DEBUG=1 shows where): {type(error).__name__}: {error}"
        _fail("error", message, 2, arguments)


def main(arguments: list[str] | None = None) -> NoReturn:
    gc.set_threshold(200_000)  # imports and certificates make many objects and few cycles
    atexit.register(gc.freeze)  # spares the interpreter's last collection
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            _run(sys.argv[1:] if arguments is None else arguments)
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`: leave quietly, as SIGPIPE would
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
