"""The options that several subcommands share."""

import argparse
import os
from typing import Any

AGENT_HELP = (
    "random, greedy, staller, planner, champion, search, a version such as champion-v1, a run "
    "folder, an .onnx file, an SB3 .zip, llm:MODEL@URL or module:name (which runs it)"
)
SAVED_HELP = "an evaluation from `spite eval --save`"
DEFAULT_JUDGE = "built-in:champion"


def whole_number(text: str) -> int:
    """Reads 20000, 20_000 and 2e4. The range is checked where the number is used."""
    from spite_env.inputs import as_whole_number

    try:
        number = as_whole_number(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if not isinstance(number, int):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, such as 2000 or 2e3")
    return number


def _turn_count(text: str) -> int:
    if (count := whole_number(text)) < 1:
        raise argparse.ArgumentTypeError(f"must be 1 or more, not {count}")
    return count


class _Term(argparse.Action):
    """Also notes in `given` that it was typed, since a saved evaluation brings its own terms."""

    def __call__(self, _: Any, args: argparse.Namespace, value: Any, flag: Any = None) -> None:
        setattr(args, self.dest, value)
        args.given = getattr(args, "given", {}) | {self.dest: value}


class _Opponents(_Term):
    """One stays a spec, and several become a list."""

    def __call__(self, _: Any, args: argparse.Namespace, value: Any, flag: Any = None) -> None:
        earlier = getattr(args, "given", {}).get(self.dest)
        super().__call__(_, args, value if earlier is None else [*listed(earlier), value])


def listed(opponent: str | list[str]) -> list[str]:
    return [opponent] if isinstance(opponent, str) else opponent


def add_opponent(
    parser: argparse.ArgumentParser,
    default: str | None = "built-in:greedy",
    note: str = " (default: greedy)",
) -> None:
    meaning = f"once for all the other seats, or once for each in their order of play{note}"
    parser.add_argument(
        "--opponent", action=_Opponents, default=default, metavar="AGENT", help=meaning
    )


def add_judge(parser: argparse.ArgumentParser) -> None:
    meaning = "whose moves count as better: an agent that gives values (default: champion)"
    parser.add_argument("--judge", default=DEFAULT_JUDGE, metavar="AGENT", help=meaning)


def add_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rules",
        action=_Term,
        metavar="R",
        help="standard, malice, skipbo, or one with changes, such as skipbo,players=4 "
        "(default: those that the agent was trained on, else standard)",
    )


def add_deal(parser: argparse.ArgumentParser) -> None:
    """For commands that play one game."""
    add_rules(parser)
    parser.add_argument("--seed", type=whole_number, metavar="S", help="the deal (default: fresh)")
    parser.add_argument("--save", metavar="FILE", help="write the game as an episode")


def add_sample(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sample", action="store_true", help="let policies sample, not take their likeliest action"
    )


def add_last(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--last", type=_turn_count, metavar="N", help="only the last N turns")


def add_match(parser: argparse.ArgumentParser) -> None:
    """For commands that play many."""
    add_rules(parser)
    meaning = (
        "games a match: each deal once from each seat (default: 2000, or 40 with a language "
        "model, up to a whole deal)"
    )
    parser.add_argument("--games", action=_Term, type=whole_number, metavar="N", help=meaning)
    for flag, metavar, default, meaning in (
        ("--seed", "S", 0, "chooses the deals"),
        ("--max-actions", "N", 2000, "a game of this length is cut short, and counts as a draw"),
    ):
        meaning += " (default: %(default)s)"
        reading: dict[str, Any] = {"action": _Term, "type": whole_number, "default": default}
        parser.add_argument(flag, **reading, metavar=metavar, help=meaning)
    meaning = "for compiled agents; results do not depend on it (default: %(default)s)"
    parser.add_argument(
        "--threads", type=whole_number, default=usable_cores(), metavar="N", help=meaning
    )
    parser.set_defaults(given={})
    add_sample(parser)


def match_terms(args: argparse.Namespace) -> dict[str, Any]:
    """The options of `add_match`, as the library's keywords."""
    names = "rules", "games", "seed", "max_actions", "threads", "sample"
    return {name: getattr(args, name) for name in names} | {"progress": True}


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 64)
