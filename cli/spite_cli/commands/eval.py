"""`spite eval`: an agent against an opponent."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from spite_cli.commands import options
from spite_cli.terminal.messages import tell

if TYPE_CHECKING:
    from spite_agents import Adjusted, Comparison, Evaluation
    from spite_agents.evaluation.resuming import Unfinished


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agent", metavar="AGENT", help=f"{options.AGENT_HELP}; or {options.SAVED_HELP}"
    )
    options.add_opponent(parser)
    meaning = f"show the difference from this agent on the same deals, or from {options.SAVED_HELP}"
    parser.add_argument("--compare", metavar="AGENT", help=meaning)
    options.add_match(parser)
    meaning = "also give the result with the luck of the cards taken out, which needs fewer games"
    parser.add_argument("--luck", action="store_true", help=meaning)
    parser.add_argument("--save", metavar="FILE", help="write AGENT's evaluation, with its games")
    parser.add_argument("--save-losses", metavar="DIR", help="write each lost game as an episode")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def run(args: argparse.Namespace) -> None:
    from spite_agents import compare, without_luck
    from spite_agents.evaluation.rematch import names_an_evaluation
    from spite_agents.evaluation.resuming import Unfinished
    from spite_cli.terminal.saving import (
        check_folder,
        check_outputs,
        replacing,
        save_losses,
        saving_failures,
    )
    from spite_env import InputError

    agents = [args.agent] if args.compare is None else [args.agent, args.compare]
    check_outputs([args.save], [*agents, *options.listed(args.opponent)])
    if args.save is not None and not names_an_evaluation(args.save):
        raise InputError(f"{args.save} would later be read as an agent; name a file like eval.json")
    folder = check_folder(args.save_losses or ".")
    with Unfinished("evaluation") as unfinished:  # Until the result is out, its replies are kept.
        with saving_failures(folder):
            first, *others = _evaluations(agents, args, unfinished)
        result, notes, adjusted = compare(first, *others) if others else first, [], None
        try:  # Saved before anything is printed, since a closed pipe ends the command.
            if args.save is not None:
                with replacing(args.save) as path:
                    first.save(path)
                notes.append(f"\nSaved the evaluation in {args.save}.")
            if args.save_losses is not None:
                notes += save_losses(first, folder)
            if args.luck:
                adjusted = without_luck(result, threads=args.threads, progress=True)
        finally:
            _show(result, adjusted, args.json)
    for note in notes:
        tell(note)


def _show(result: "Evaluation | Comparison", adjusted: "Adjusted | None", as_json: bool) -> None:
    from spite_agents import Comparison
    from spite_agents.evaluation.reports import comparison_report, evaluation_report
    from spite_cli.terminal.screen import show_report

    if as_json:
        more = {"without_luck": adjusted.to_dict()} if adjusted else {}
        print(json.dumps(result.to_dict() | more, indent=2))
    else:
        report = comparison_report if isinstance(result, Comparison) else evaluation_report
        show_report([*report(result.to_dict()), *([str(adjusted)] if adjusted else [])])
    sys.stdout.flush()


def _evaluations(
    agents: list[str], args: argparse.Namespace, unfinished: "Unfinished"
) -> list["Evaluation"]:
    """Beside a saved evaluation, an agent plays on its terms."""
    from spite_agents.evaluation.evaluate import evaluate_each, play_matches
    from spite_agents.evaluation.rematch import check_terms, rematch, saved_evaluation
    from spite_env import InputError

    saved = list(map(saved_evaluation, agents))
    if not any(saved):
        return evaluate_each(
            agents, args.opponent, unfinished=unfinished, **options.match_terms(args)
        )
    if args.sample and all(saved):
        raise InputError("--sample cannot change games that have been played")
    earlier = list(filter(None, saved))
    for result in earlier:
        check_terms(result, args.given)

    def play(agent: str) -> "Evaluation":
        match = rematch(earlier[0], args.given, sample=args.sample, agent=agent)
        return play_matches([match], threads=args.threads, progress=True, unfinished=unfinished)[0]

    return [result or play(agent) for agent, result in zip(agents, saved, strict=True)]
