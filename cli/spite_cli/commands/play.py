"""`spite play`: a person against agents."""

import argparse
from typing import TYPE_CHECKING

from spite_cli.commands import options

if TYPE_CHECKING:
    from spite_env import Episode

DEFAULT_OPPONENT = "champion"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    note = f" after you: {options.AGENT_HELP} (default: {DEFAULT_OPPONENT})"
    options.add_opponent(parser, None, note)
    meaning = "your seat, counted from 0 (default: the last)"
    parser.add_argument("--seat", type=int, metavar="SEAT", help=meaning)
    options.add_deal(parser)
    parser.add_argument("--resume", metavar="FILE", help="go on with a saved game")


def run(args: argparse.Namespace) -> None:
    from spite_agents.built_in import BuiltIn
    from spite_agents.loading import load_players
    from spite_cli.interactive.terminal_game import TerminalGame
    from spite_cli.terminal.saving import output_file
    from spite_env import Episode, Game, InputError
    from spite_env.inputs import check_integer
    from spite_env.play import as_one_opponent, beginning_of, members_of

    specs = None if args.opponent is None else options.listed(args.opponent)
    rules, seat, game, replies = args.rules, args.seat, None, []
    if args.resume is not None:
        if args.rules is not None or args.seed is not None:
            raise InputError("a saved game has its own rules and seed; drop --rules and --seed")
        episode = Episode.load(args.resume)
        game, rules, seat = episode.game(), episode.rules, _seat_in(episode, seat)
        replies = list(beginning_of(episode, len(episode.actions)).replies)  # Without a forfeit.
        specs = specs or _opponents_in(episode, seat)
    agents, rules = load_players(specs or [BuiltIn(DEFAULT_OPPONENT)], rules)
    opponent = agents[0] if len(agents) == 1 else as_one_opponent(agents, rules)
    # Of two seats the last is drawn at the bottom of the table, next to the prompt.
    last = rules.players - 1
    seat = last if seat is None else check_integer("--seat", seat, 0, last)
    save_to = None if args.save is None else output_file(args.save)
    game = game or Game(rules, args.seed)
    TerminalGame(game, members_of(opponent, rules), seat, save_to, replies).play()


def _seat_in(episode: "Episode", wanted: int | None) -> int:
    """The person's own, or in a game between agents any."""
    from spite_cli.interactive.terminal_game import PERSON
    from spite_env import InputError
    from spite_env.inputs import check_integer

    if PERSON in episode.players:
        if wanted not in (None, own := episode.players.index(PERSON)):
            raise InputError(f"in this game your seat is {own}; drop --seat")
        return own
    if wanted is None:
        return episode.game().to_move
    return check_integer("--seat", wanted, 0, episode.rules.players - 1)


def _opponents_in(episode: "Episode", seat: int) -> list[str]:
    """The built-in ones. Any other spec may run code, which opening a file must not do."""
    from spite_agents.built_in import BuiltIn, as_recorded, is_built_in
    from spite_cli.interactive.terminal_game import PERSON
    from spite_env import InputError
    from spite_env.play import joined_names

    names = episode.players[seat + 1 :] + episode.players[:seat]
    if PERSON in episode.players and not all(map(is_built_in, names)):
        whom = "it" if len(set(names)) == 1 else "each, in that order,"
        raise InputError(f"this game is against {joined_names(names)}: name {whom} with --opponent")
    specs = [as_recorded(name) if is_built_in(name) else DEFAULT_OPPONENT for name in names]
    return list(map(BuiltIn, specs[:1] if len(set(specs)) == 1 else specs))
