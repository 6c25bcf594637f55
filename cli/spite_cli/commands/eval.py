"""`spite eval`: an agent against an opponent."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from spite_cli.commands import options
from spite_cli.terminal.messages import tell

if TYPE_CHECKING:
    from spite_agents import Evaluation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agent", metavar="AGENT", help=f"{options.AGENT_HELP}; or {options.SAVED_HELP}"
    )
    options.add_opponent(parser)
    meaning = f"show the difference from this agent on the same deals, or from {options.SAVED_HELP}"
    parser.add_argument("--compare", metavar="AGENT", help=meaning)
    options.add_match(parser)
    parser.add_argument("--save", metavar="FILE", help="write AGENT's evaluation, with its games")
    parser.add_argument("--save-losses", metavar="DIR", help="write each lost game as an episode")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def run(args: argparse.Namespace) -> None:
    from spite_agents import compare
    from spite_agents.evaluation.rematch import names_an_evaluation
    from spite_agents.evaluation.reports import comparison_report, evaluation_report
    from spite_cli.terminal.saving import (
        check_folder,
        check_outputs,
        replacing,
        save_losses,
        saving_failures,
    )
    from spite_cli.terminal.screen import show_report
    from spite_env import InputError

    agents = [args.agent] if args.compare is None else [args.agent, args.compare]
    check_outputs([args.save], [*agents, *options.listed(args.opponent)])
    if args.save is not None and not names_an_evaluation(args.save):
        raise InputError(f"{args.save} would later be read as an agent; name a file like eval.json")
    folder = check_folder(args.save_losses or ".")
    with saving_failures(folder):
        first, *others = _evaluations(agents, args)
    comparison, notes = compare(first, *others) if others else None, []
    try:  # Saved before anything is printed, since a closed pipe ends the command.
        if args.save is not None:
            with replacing(args.save) as path:
                first.save(path)
            notes.append(f"\nSaved the evaluation in {args.save}.")
        if args.save_losses is not None:
            notes += save_losses(first, folder)
    finally:
        if args.json:
            print(json.dumps((comparison or first).to_dict(), indent=2))
        elif comparison:
            show_report(comparison_report(comparison.to_dict()))
        else:
            show_report(evaluation_report(first.to_dict()))
        sys.stdout.flush()
    for note in notes:
        tell(note)


def _evaluations(agents: list[str], args: argparse.Namespace) -> list["Evaluation"]:
    """Beside a saved evaluation, an agent plays on its terms."""
    from spite_agents.evaluation.evaluate import evaluate_each, play_matches
    from spite_agents.evaluation.rematch import check_terms, rematch, saved_evaluation
    from spite_env import InputError

    saved = list(map(saved_evaluation, agents))
    if not any(saved):
        return evaluate_each(agents, args.opponent, **options.match_terms(args))
    if args.sample and all(saved):
        raise InputError("--sample cannot change games that have been played")
    earlier = list(filter(None, saved))
    for result in earlier:
        check_terms(result, args.given)

    def play(agent: str) -> "Evaluation":
        match = rematch(earlier[0], args.given, sample=args.sample, agent=agent)
        return play_matches([match], threads=args.threads, progress=True)[0]

    return [result or play(agent) for agent, result in zip(agents, saved, strict=True)]
