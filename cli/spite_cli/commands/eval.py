"""`spite eval`: an agent against an opponent."""

import argparse
import json
import sys

from spite_cli.commands import options
from spite_cli.terminal.messages import tell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help=options.AGENT_HELP)
    parser.add_argument("--opponent", default="greedy", metavar="AGENT", help="(default: greedy)")
    parser.add_argument(
        "--compare", metavar="AGENT", help="give this agent the same deals, and show the difference"
    )
    options.add_match(parser)
    parser.add_argument("--save-losses", metavar="DIR", help="write each lost game as an episode")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def run(args: argparse.Namespace) -> None:
    from spite_agents import compare
    from spite_agents.evaluation.evaluate import evaluate_each
    from spite_cli.terminal.report import show_comparison, show_evaluation
    from spite_cli.terminal.saving import output_folder, save_losses, saving_failures

    agents = [args.agent] if args.compare is None else [args.agent, args.compare]
    folder = output_folder(args.save_losses or ".")
    with saving_failures(folder):
        first, *others = evaluate_each(agents, args.opponent, **options.match_terms(args))
    notes = []
    try:  # Saved before anything is printed, since a closed pipe ends the command.
        if args.save_losses is not None:
            notes = save_losses(first, folder)
    finally:
        if args.json:
            print(json.dumps((compare(first, *others) if others else first).to_dict(), indent=2))
        elif others:
            show_comparison(compare(first, *others))
        else:
            show_evaluation(first)
        sys.stdout.flush()
    for note in notes:
        tell(note)
