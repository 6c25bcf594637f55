"""`spite tournament`: a round robin, with ratings."""

import argparse
import json

from spite_cli.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs="+", metavar="AGENT", help=options.AGENT_HELP)
    options.add_match(parser)
    parser.add_argument(
        "--workers",
        type=options.whole_number,
        default=1,
        metavar="N",
        help="spread the games over N processes, which also speeds up agents written in Python",
    )
    parser.add_argument("--address", help="spread the games over the Ray cluster at this address")
    formats = parser.add_mutually_exclusive_group()
    for name in "JSON", "CSV", "Markdown":
        formats.add_argument(f"--{name.lower()}", action="store_true", help=f"print {name}")


def run(args: argparse.Namespace) -> None:
    from spite_agents import tournament
    from spite_agents.evaluation.standings import sheets_of
    from spite_cli.terminal.saving import saving_failures
    from spite_cli.terminal.screen import show_sheet

    with saving_failures():
        places = {"workers": args.workers, "address": args.address}
        standings = tournament(args.agents, **places, **options.match_terms(args))
    match = standings.matches[0]
    terms = (
        f"{match.games:,} games a pair, rules {match.rules}, seed {match.seed}, {match.environment}"
    )
    if args.json:
        print(json.dumps(standings.to_dict(), indent=2))
    elif args.csv:
        print(standings.to_csv(), end="")
    elif args.markdown:
        print(f"{terms}\n\n{standings.to_markdown()}", end="")
    else:
        print(terms)
        for sheet in sheets_of(standings):
            show_sheet(sheet)
