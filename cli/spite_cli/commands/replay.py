"""`spite replay`: a saved game turn by turn, at one step, as JSON, as a page or as a GIF."""

import argparse
import json
from typing import TYPE_CHECKING

from spite_cli.commands import options
from spite_cli.terminal.messages import tell

if TYPE_CHECKING:
    from spite_env import Episode


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an episode")
    part = parser.add_mutually_exclusive_group()
    part.add_argument(
        "--step", type=options.whole_number, metavar="N", help="show the table after N actions"
    )
    options.add_last(part)
    parser.add_argument(
        "--player", type=int, metavar="SEAT", help="keep to what that seat saw, counted from 0"
    )
    parser.add_argument("--agent", help=f"show what this agent thinks: {options.AGENT_HELP}")
    options.add_judge(parser)
    parser.add_argument("--json", action="store_true", help="print the records as one JSON object")
    parser.add_argument("--html", metavar="FILE", help="also write a page that steps through it")
    parser.add_argument("--position", metavar="FILE", help="write the position at --step as JSON")
    parser.add_argument("--gif", metavar="FILE", help="write the game as an animated GIF")


def run(args: argparse.Namespace) -> None:
    from spite_cli.terminal.saving import check_outputs, replacing
    from spite_cli.terminal.screen import show
    from spite_env import Episode, InputError
    from spite_env.inputs import as_path, check_integer, write_atomically
    from spite_env.play import save_position

    if args.position is not None and args.step is None:
        raise InputError("--position needs --step N, to say which position")
    if args.position is not None and args.player is not None:
        raise InputError(
            f"--position writes every card, and --player {args.player} allows only those that "
            "this player saw: leave one of them out"
        )
    is_analysed = args.json or args.judge not in (options.DEFAULT_JUDGE, "champion")
    if args.gif is not None and (is_analysed or {args.step, args.agent, args.html} != {None}):
        raise InputError(
            "--gif goes with --last and --player, not with --step, --agent, --judge, --json "
            "or --html"
        )
    episode, outputs = Episode.load(args.file), [args.gif, args.position, args.html]
    if args.player is not None:
        check_integer("--player", args.player, 0, episode.rules.players - 1)
    for output in filter(None, outputs):
        if as_path(output).resolve() == as_path(args.file).resolve():
            raise InputError(f"{output} is the episode itself; name another file to write")
    check_outputs(outputs, [args.agent, args.judge])
    if args.gif is not None:
        from spite_env.render import animate

        animation = animate(episode, args.player, args.last)
        with replacing(args.gif) as path:
            write_atomically(path, animation)
        return show(f"Saved {args.gif}")
    game = episode.game(args.step)
    if args.position is not None:  # First, since a closed pipe ends the command.
        with replacing(args.position) as path:
            save_position(path, game.position(), episode.rules)
    _analyse(episode, game.to_move, args)
    if args.position is not None:
        (tell if args.json else show)(f"\nSaved the position in {args.position}")
    return None


def _analyse(episode: "Episode", mover: int, args: argparse.Namespace) -> None:
    from spite_agents.analysis.replay.annotate import Annotator
    from spite_agents.analysis.replay.one_player import records_for
    from spite_agents.analysis.replay.page import replay_page
    from spite_cli.terminal import replay as terminal
    from spite_cli.terminal.saving import replacing
    from spite_cli.terminal.screen import thinking
    from spite_env import InputError
    from spite_env.inputs import write_atomically
    from spite_env.render import narration

    with thinking():
        annotator = Annotator.load(episode.rules, args.agent, args.judge, options.usable_cores())
    for each in filter(None, [annotator.judge.agent, annotator.agent]):
        if args.player is not None and each.sees_hidden_cards:
            raise InputError(f"the scores of {each.name} would give them away: leave out --player")
    steps = narration.last_turns(episode, args.last)
    seats = annotator.seats_to_ask(episode, args.player)
    part = steps
    if args.step is not None:
        seats = [mover] if args.player is None else seats
        part = steps[args.step : args.step + 1]
    replay = annotator.annotate(episode, part, seats, progress=True)
    try:
        if args.html is not None:  # The page has the whole game, and opens at the step.
            whole = replay
            if part != steps:
                whole = annotator.annotate(episode, steps, seats, progress=True)
            page = replay_page(whole.episode, whole.to_dict(), step=args.step, player=args.player)
            with replacing(args.html) as path:
                write_atomically(path, page)
    finally:
        if args.json:
            print(json.dumps(records_for(replay.to_dict(), args.player), indent=2))
        elif args.step is None:
            terminal.show_game(replay, args.player)
        else:
            terminal.show_step(replay, args.step, args.player, annotator.explainer)
    if args.html is not None:
        tell(f"\nSaved the page in {args.html}")
