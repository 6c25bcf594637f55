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
    from spite_agents.evaluation.reports import comparison_report, evaluation_report
    from spite_agents.evaluation.storage import names_an_evaluation
    from spite_cli.terminal.saving import check_outputs, output_folder, save_losses, saving_failures
    from spite_cli.terminal.screen import show_report
    from spite_env import InputError

    agents = [args.agent] if args.compare is None else [args.agent, args.compare]
    check_outputs([args.save], [*agents, args.opponent])
    if args.save is not None and not names_an_evaluation(args.save):
        raise InputError(f"{args.save} would later be read as an agent; name a file like eval.json")
    folder = output_folder(args.save_losses or ".")
    with saving_failures(folder):
        first, *others = _evaluations(agents, args)
    notes = []
    try:  # Saved before anything is printed, since a closed pipe ends the command.
        if args.save is not None:
            first.save(args.save)
            notes.append(f"\nSaved the evaluation in {args.save}.")
        if args.save_losses is not None:
            notes += save_losses(first, folder)
    finally:
        if args.json:
            print(json.dumps((compare(first, *others) if others else first).to_dict(), indent=2))
        elif others:
            show_report(comparison_report(compare(first, *others)))
        else:
            show_report(evaluation_report(first))
        sys.stdout.flush()
    for note in notes:
        tell(note)


def _evaluations(agents: list[str], args: argparse.Namespace) -> list["Evaluation"]:
    """Beside a saved evaluation, an agent plays on its terms."""
    from spite_agents.evaluation.evaluate import evaluate_each
    from spite_agents.evaluation.storage import agent_named_in, saved_evaluation, terms_of
    from spite_env import InputError

    saved, terms = list(map(saved_evaluation, agents)), options.match_terms(args)
    to_play = [agent for agent, result in zip(agents, saved, strict=True) if result is None]
    terms["opponent"] = args.opponent
    for result in filter(None, saved):
        terms |= terms_of(result, args.given)
        if to_play and "opponent" not in args.given:
            agent_named_in(result.opponent)
    if args.sample and not to_play:
        raise InputError("--sample cannot change games that have been played")
    played = iter(evaluate_each(to_play, **terms) if to_play else [])
    return [result or next(played) for result in saved]
