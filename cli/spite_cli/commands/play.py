"""`spite play`: a person against an agent."""

import argparse

from spite_cli.commands import options

DEFAULT_OPPONENT = "champion"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--opponent", metavar="AGENT", help=f"{options.AGENT_HELP} (default: {DEFAULT_OPPONENT})"
    )
    options.add_deal(parser)
    parser.add_argument("--resume", metavar="FILE", help="go on with a saved game")


def run(args: argparse.Namespace) -> None:
    from spite_agents.built_in import BuiltIn, as_recorded, is_built_in
    from spite_agents.loading import load_players
    from spite_cli.interactive.terminal_game import PERSON, TerminalGame
    from spite_cli.terminal.saving import output_file
    from spite_env import Episode, Game, InputError

    # The second seat is drawn at the bottom of the table, next to the prompt.
    opponent, rules, seat, game = BuiltIn(DEFAULT_OPPONENT), args.rules, 1, None
    if args.resume is not None:
        if args.rules is not None or args.seed is not None:
            raise InputError("a saved game has its own rules and seed; drop --rules and --seed")
        episode = Episode.load(args.resume)
        game, rules = episode.game(), episode.rules
        seat = episode.players.index(PERSON) if PERSON in episode.players else game.to_move
        # Any other spec may run code, which opening a file must not do.
        if is_built_in(episode.players[1 - seat]):
            opponent = BuiltIn(as_recorded(episode.players[1 - seat]))
        elif PERSON in episode.players and args.opponent is None:
            raise InputError(
                f"this game is against {episode.players[1 - seat]}: name it with --opponent"
            )
    (player,), rules = load_players([opponent if args.opponent is None else args.opponent], rules)
    save_to = None if args.save is None else output_file(args.save)
    TerminalGame(game or Game(rules, args.seed), player, seat, save_to).play()
