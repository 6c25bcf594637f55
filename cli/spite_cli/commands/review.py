"""`spite review`: what each kind of mistake costs an agent."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from spite_cli.commands import options
from spite_cli.terminal.messages import tell

if TYPE_CHECKING:
    from spite_agents import Review


def add_arguments(parser: argparse.ArgumentParser) -> None:
    meaning = f"{options.AGENT_HELP}; or {options.SAVED_HELP}"
    parser.add_argument("agent", metavar="AGENT", help=meaning)
    options.add_opponent(parser)
    options.add_judge(parser)
    options.add_match(parser)
    meaning = "where the games of the examples go (default: %(default)s)"
    parser.add_argument("--examples", default="review-examples", metavar="DIR", help=meaning)
    parser.add_argument("--json", action="store_true", help="print the review as one JSON object")
    parser.add_argument("--html", metavar="FILE", help="also write a page, with the examples in it")


def run(args: argparse.Namespace) -> None:
    from spite_agents import review
    from spite_cli.terminal.review import review_report
    from spite_cli.terminal.saving import (
        check_folder,
        check_outputs,
        replacing,
        saving_failures,
    )
    from spite_cli.terminal.screen import show_report

    check_outputs([args.html], [args.agent, *options.listed(args.opponent), args.judge])
    check_folder(args.examples)
    terms = {"threads": args.threads, "sample": args.sample, "progress": True} | args.given
    with saving_failures():
        found = review(args.agent, judge=args.judge, **terms)
    commands: dict[tuple[int, int], str] = {}
    try:  # Saved before anything is printed, since a closed pipe ends the command.
        try:
            if args.html is not None:
                with replacing(args.html) as path:
                    found.save_html(path)
        finally:
            commands = _save_examples(found, args)
    finally:
        if args.json:
            content = found.to_dict()
            for example in (each for kind in content["kinds"] for each in kind["examples"]):
                example["command"] = commands.get((example["game"], example["step"]))
            print(json.dumps(content, indent=2))
        else:
            show_report(review_report(found, commands))
        sys.stdout.flush()
    if args.html is not None:
        tell(f"\nSaved the page in {args.html}")


def _save_examples(found: "Review", args: argparse.Namespace) -> dict[tuple[int, int], str]:
    """The command that opens each, by its game and step."""
    from spite_cli.terminal.saving import output_folder, save_example
    from spite_cli.terminal.screen import command_line, opinion_flags

    flags = opinion_flags(found.evaluation)
    flags += [] if args.judge == options.DEFAULT_JUDGE else ["--judge", args.judge]
    commands = {}
    for example in (each for kind in found.kinds for each in kind.examples):
        path = save_example(example.episode, output_folder(args.examples), f"game-{example.game}")
        command = command_line("replay", path, "--step", example.step, *flags)
        commands[example.game, example.step] = command
    return commands
