"""`spite watch`: one game between agents, action by action."""

import argparse
import functools

from spite_cli.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    meaning = f"one for each seat, or two, of which the second fills the rest: {options.AGENT_HELP}"
    parser.add_argument("agents", nargs="+", metavar="AGENT", help=meaning)
    options.add_deal(parser)
    options.add_last(parser)
    options.add_sample(parser)


def run(args: argparse.Namespace) -> None:
    from spite_agents.evaluation.match import play_one_game
    from spite_agents.loading import load_players
    from spite_cli.terminal.replies import written_at
    from spite_cli.terminal.saving import output_file, replacing, saving_failures
    from spite_cli.terminal.screen import show
    from spite_env import InputError
    from spite_env.play import ending
    from spite_env.render import SEAT_NAMES, narration

    agents, rules = load_players(args.agents, args.rules, sample=args.sample)
    if len(agents) not in (2, rules.players):
        ways = [f"name {rules.players}"]
        ways += ["name two so that the second fills the other seats"] * (rules.players > 2)
        ways += [f"set players={len(agents)} in --rules"] * (2 < len(agents) <= len(SEAT_NAMES))
        raise InputError(
            f"the rules {rules} seat {rules.players} agents, not {len(agents)}: "
            f"{', or '.join(ways)}"
        )
    agents += agents[-1:] * (rules.players - len(agents))
    save_to = None if args.save is None else output_file(args.save)
    with saving_failures():
        episode = play_one_game(agents, rules, args.seed)
    steps = narration.last_turns(episode, args.last)
    start = episode.game(steps.start)
    try:
        if save_to is not None:
            with replacing(save_to) as path:
                episode.save(path)
    finally:
        narrate = functools.partial(show, numbered=rules.numbered)
        narrate(narration.heading(episode), "", *narration.table(start, episode.players))
        for turn in narration.turns(episode, steps):
            moves = []
            for step, action, game in turn:
                moves += [
                    *written_at(episode.replies, [step]),
                    f"{step:4}  {game.describe(action)}",
                ]
            narrate("", *moves, *(f"      {line}" for line in turn[-1].passes()))
        if last_words := written_at(episode.replies, [len(episode.actions)]):
            show("", *last_words)
        narrate("", *narration.table(episode.game(), episode.players), "", ending(episode))
