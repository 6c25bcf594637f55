"""`spite play`: a person against agents, at the terminal or in a browser."""

import argparse
from typing import TYPE_CHECKING

from spite_cli.commands import options

if TYPE_CHECKING:
    from pathlib import Path

    from spite_agents.loading import AgentLike
    from spite_cli.interactive.seated_game import SeatedGame
    from spite_env import Episode


def add_arguments(parser: argparse.ArgumentParser) -> None:
    meaning = "play on a page, which this command serves to this machine alone"
    parser.add_argument("--browser", action="store_true", help=meaning)
    meaning = "with --browser: the port to listen on (default: any that is free)"
    parser.add_argument("--port", type=options.whole_number, metavar="N", help=meaning)
    meaning = "with --browser: only print the page's address"
    parser.add_argument("--no-open", action="store_true", help=meaning)
    options.add_opponent(parser, None, f" after you: {options.AGENT_HELP} (default: champion)")
    meaning = "your seat, counted from 0 (default: the last, or in a position the one to move)"
    parser.add_argument("--seat", type=int, metavar="SEAT", help=meaning)
    options.add_deal(parser)
    start = parser.add_mutually_exclusive_group()
    start.add_argument("--resume", metavar="FILE", help="go on with a saved game")
    start.add_argument("--position", metavar="FILE", help="start at a saved position")
    meaning = "with --resume: start a new game at the position after N actions"
    parser.add_argument("--step", type=options.whole_number, metavar="N", help=meaning)
    options.add_judge(parser)


def run(args: argparse.Namespace) -> None:
    from spite_agents.built_in import CHAMPION
    from spite_cli.interactive.terminal_game import TerminalGame
    from spite_cli.terminal.saving import output_file
    from spite_env import Episode, InputError

    if not args.browser and (args.port is not None or args.no_open):
        raise InputError("--port and --no-open go with --browser")
    if args.resume is None and args.step is not None:
        raise InputError("--step needs --resume FILE, to say of which game")
    if args.resume is not None and (args.rules is not None or args.seed is not None):
        raise InputError("a saved game has its own rules and seed; drop --rules and --seed")
    episode = None if args.resume is None else Episode.load(args.resume)
    specs = [] if args.opponent is None else options.listed(args.opponent)
    save_to = None if args.save is None else output_file(args.save)
    if args.browser:
        return _serve(args, episode, specs, save_to)
    judge = CHAMPION if args.judge == options.DEFAULT_JUDGE else args.judge
    return TerminalGame(_seated(args, episode, specs), judge, save_to).play()


def _seated(args: argparse.Namespace, episode: "Episode | None", specs: list[str]) -> "SeatedGame":
    from spite_cli.interactive import seating

    if args.position is not None:
        return seating.from_position(args.position, specs, args.rules, args.seed, args.seat)
    if episode is None:
        return seating.new_deal(specs, args.rules, args.seed, args.seat)
    if args.step is None:
        return seating.resumed(episode, specs, args.seat)
    return seating.from_step(episode, args.step, specs, args.seat)


def _serve(
    args: argparse.Namespace, episode: "Episode | None", specs: list[str], save_to: "Path | None"
) -> None:
    from spite_agents.loading import load_players
    from spite_cli.browser.lobby import Lobby, for_any_table
    from spite_cli.browser.saved_games import SavedGames, result_of
    from spite_cli.browser.server import Server, serve
    from spite_cli.interactive.seated_game import PERSON, load_judge
    from spite_env import InputError, Rules
    from spite_env.inputs import as_path, check_integer

    port = 0 if args.port is None else check_integer("--port", args.port, 0, 65535)
    saved, seated, named = SavedGames(save_to), None, []
    if episode is not None and args.step is None and result_of(episode):
        if args.seat is not None or save_to is not None:
            raise InputError(
                "this game is over: for its review drop --seat and --save, or give a --step"
            )
        named = load_players(specs, episode.rules)[0]
    elif specs or {args.resume, args.position, args.rules, args.seed, args.seat} != {None}:
        if episode is not None and args.step is None and PERSON not in episode.players:
            args.step = len(episode.actions)  # Its review is then of the person's own moves.
        seated = _seated(args, episode, specs)
        named = list(seated.opponents) if specs else []
    judge: AgentLike = args.judge
    if judge != options.DEFAULT_JUDGE:  # A user's code is loaded here, and never for the page.
        rules = seated.game.rules if seated else episode.rules if episode else Rules()
        judge = for_any_table(load_judge(judge, rules).agent)
    lobby = Lobby(saved, named, judge, options.usable_cores())
    with Server(lobby, port) as server:  # First, so that a port in use leaves no game behind.
        if seated is not None:
            is_resumed = episode is not None and args.step is None
            lobby.begin(seated, saved.file_for(as_path(args.resume) if is_resumed else None))
        elif episode is not None:
            lobby.look_at(episode)
        serve(server, opens_browser=not args.no_open)
