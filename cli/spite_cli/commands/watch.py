"""`spite watch`: one game between two agents, action by action."""

import argparse

from spite_cli.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agents", nargs=2, metavar="AGENT", help=options.AGENT_HELP)
    options.add_deal(parser)
    options.add_last(parser)
    options.add_sample(parser)


def run(args: argparse.Namespace) -> None:
    from spite_agents.evaluation.match import play_one_game
    from spite_agents.loading import load_players
    from spite_cli.terminal.saving import output_file, replacing, saving_failures
    from spite_cli.terminal.screen import show
    from spite_env.play import ending
    from spite_env.render import narration

    (first, second), rules = load_players(args.agents, args.rules, sample=args.sample)
    save_to = None if args.save is None else output_file(args.save)
    with saving_failures():
        episode = play_one_game([first, second], rules, args.seed)
    steps = narration.last_turns(episode, args.last)
    start = episode.game(steps.start)
    try:
        if save_to is not None:
            with replacing(save_to) as path:
                episode.save(path)
    finally:
        show(narration.heading(episode), "", *narration.table(start, episode.players))
        for turn in narration.turns(episode, steps):
            show("", *(f"{step:4}  {game.describe(action)}" for step, action, game in turn))
        show("", *narration.table(episode.game(), episode.players), "", ending(episode))
