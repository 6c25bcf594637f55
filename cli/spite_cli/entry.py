"""Parses the command line, runs one subcommand, and turns what goes wrong into an exit status.

A subcommand is a module with `add_arguments(parser)` and `run(args)`. It imports nothing heavy
before `run`, so that help is instant.
"""

import argparse
import contextlib
import difflib
import gc
import importlib
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from spite_cli.terminal.messages import silence, tell

COMMANDS = {
    "train": "train an agent from a YAML config",
    "eval": "measure an agent against an opponent",
    "review": "measure what each kind of mistake costs an agent",
    "tournament": "play a round robin, and rate the agents",
    "watch": "print one game between agents",
    "replay": "look through a saved game",
    "play": "play against an agent yourself",
    "sweep": "train a config over seeds and a grid of values",
    "export": "write an agent's network as an ONNX file",
}
# The last two are what a shell reports for a process that SIGINT or SIGPIPE has ended.
SUCCESS, USERS_MISTAKE, INTERRUPTED, PIPE_CLOSED = 0, 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the `spite` command.

    Args:
        argv: Its arguments, without the program's name. By default those of the process.

    Returns:
        The exit status: 0, or 2 for a mistake in the input or an agent that failed, 130 after
        Ctrl-C, and 141 if standard output was closed.

    Raises:
        SystemExit: For `--help`, `--version` and arguments that cannot be parsed, when a run or a
            sweep is stopped, and when a run of a sweep fails.

    Examples:
        >>> import contextlib, io, spite_cli
        >>> with contextlib.redirect_stdout(io.StringIO()):
        ...     status = spite_cli.main(["eval", "random", "--games", "10", "--json"])
        >>> status
        0
    """
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if argv is None:
        _take_over_the_process()
    try:
        with warnings.catch_warnings(), _keeping_interrupts():
            warnings.showwarning = _show_warning
            _run(_parse(words), owns_process=argv is None)
        sys.stdout.flush()
    except KeyboardInterrupt:
        tell("\nspite: interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        silence(sys.stdout)
        return PIPE_CLOSED
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _refuse(f"{place}{error.strerror or error}")
    except (ValueError, MemoryError, RuntimeError) as error:
        from spite_env import InputError
        from spite_env.inputs import is_out_of_memory

        if is_out_of_memory(error):
            advice = "Ask for fewer games or steps at once, or a smaller network"
            return _refuse(f"out of memory. {advice}. {error}".strip())
        if not isinstance(error, InputError):
            raise
        return _refuse(str(error))
    return SUCCESS


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    meaning = "trust the code and the addresses in a run folder, a saved evaluation or a .zip"
    parser.add_argument("--trust-code", action="store_true", help=meaning)


def _take_over_the_process() -> None:
    """What a library may not do to its caller."""
    logging.getLogger("spite_env.compiling").handlers = [_Teller()]  # Even a log is told.
    # Torch's threads would spin for milliseconds after each operation, on cores that ours need.
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")
    # Full collections would take a tenth of a short command, in searching what was imported.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)


@contextlib.contextmanager
def _keeping_interrupts() -> Iterator[None]:
    """Python drops a Ctrl-C that lands in a callback of the compiler, which then fails."""
    report = sys.unraisablehook
    dropped: list[Any] = []

    def note(event: Any) -> None:
        (dropped.append if event.exc_type is KeyboardInterrupt else report)(event)

    sys.unraisablehook = note
    try:
        yield
    finally:
        sys.unraisablehook = report
        if dropped:
            raise KeyboardInterrupt


def _run(args: argparse.Namespace, *, owns_process: bool) -> None:
    from spite_agents.user_code.trust import TRUST_VARIABLE

    if owns_process:  # As Python exits, it would search all that we have imported, many times.
        gc.freeze()
    # The flag is the variable, so it also reaches workers, and what a user's own bot loads.
    before = os.environ.get(TRUST_VARIABLE, "")
    os.environ[TRUST_VARIABLE] = "1" if args.trust_code else before
    try:
        importlib.import_module(f"spite_cli.commands.{args.command}").run(args)
    finally:
        os.environ[TRUST_VARIABLE] = before


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="spite",
        description="Spite & Malice as a reinforcement-learning environment.",
        epilog="spite COMMAND --help lists a command's options.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if words[:1] == [name]:
            importlib.import_module(f"spite_cli.commands.{name}").add_arguments(command)
            add_shared_arguments(command)
    if words and words[0] not in COMMANDS:
        for close in difflib.get_close_matches(words[0][:99], COMMANDS, 1):
            parser.error(f"unknown command {words[0]!r}: did you mean {close!r}?")
    return parser.parse_args(words or ["--help"])


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"spite-env {version('spite-env')}")
        parser.exit()


class _Teller(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    tell(f"spite: warning: {message}")


def _refuse(message: str) -> int:
    tell(f"spite: error: {message}")
    return USERS_MISTAKE
