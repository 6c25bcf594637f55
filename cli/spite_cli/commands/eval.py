"""`spite eval`: an agent against an opponent."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from spite_cli.commands import options
from spite_cli.terminal.messages import tell

if TYPE_CHECKING:
    from pathlib import Path

    from spite_agents import Evaluation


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
    from spite_agents.evaluation.evaluate import play_matches
    from spite_agents.evaluation.match import Match
    from spite_agents.loading import load_players
    from spite_cli.terminal.report import show_comparison, show_evaluation
    from spite_cli.terminal.saving import output_folder, saving_failures

    rivals = [] if args.compare is None else [args.compare]
    specs = [args.agent, args.opponent, *rivals]
    (agent, opponent, *others), rules = load_players(specs, args.rules, sample=args.sample)
    terms = {"games": args.games, "seed": args.seed, "max_actions": args.max_actions}
    matches = [Match(player=p, opponent=opponent, rules=rules, **terms) for p in (agent, *others)]
    folder = output_folder(args.save_losses or ".")
    with saving_failures(folder):
        results = play_matches(matches, threads=args.threads, progress=True)
    notes = []
    try:  # Saved before anything is printed, since a closed pipe ends the command.
        if args.save_losses is not None:
            notes = _save_losses(results[0], folder)
    finally:
        if args.json:
            print(json.dumps((compare(*results) if others else results[0]).to_dict(), indent=2))
        elif others:
            show_comparison(compare(*results))
        else:
            show_evaluation(results[0])
        sys.stdout.flush()
    for note in notes:
        tell(note)


def _save_losses(result: "Evaluation", folder: "Path") -> list[str]:
    from spite_agents.evaluation.progress import progress_bar
    from spite_agents.evaluation.results import LOSS
    from spite_cli.terminal.saving import save_with_backup
    from spite_cli.terminal.screen import command_line

    lost, backups = (result.records["outcome"] == LOSS).nonzero()[0].tolist(), []
    with progress_bar("saving", len(lost), is_shown=True) as advance:
        for game in lost:
            if backup := save_with_backup(result.episode(game), folder / f"game-{game}.json"):
                backups.append(backup)
            advance(1)
    notes = [f"\nSaved {len(lost):,} lost games in {folder}."]
    if older := sum(1 for _ in folder.glob("game-*.json")) - len(lost):
        notes.append(f"It also holds {older:,} from an earlier evaluation.")
    if backups:
        notes.append(
            f"To make room, {len(backups):,} of those have new names, such as {backups[0]}"
        )
    if lost:
        first = folder / f"game-{lost[0]}.json"
        notes.append(f"See one with: {command_line('replay', first, '--agent', result.agent)}")
    return notes
