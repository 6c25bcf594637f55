"""`spite replay`: a saved game turn by turn, at one step, or as a picture."""

import argparse

from spite_cli.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an episode")
    part = parser.add_mutually_exclusive_group()
    part.add_argument(
        "--step", type=options.whole_number, metavar="N", help="show the table after N actions"
    )
    options.add_last(part)
    parser.add_argument("--player", type=int, choices=[0, 1], help="show only what that one saw")
    parser.add_argument("--agent", help=f"show what this agent thinks: {options.AGENT_HELP}")
    parser.add_argument("--position", metavar="FILE", help="write the position at --step as JSON")
    parser.add_argument("--gif", metavar="FILE", help="write the game as an animated GIF")


def run(args: argparse.Namespace) -> None:
    from spite_agents import load_agent
    from spite_agents.explanation import Judge
    from spite_cli.terminal import replay
    from spite_cli.terminal.saving import output_file
    from spite_cli.terminal.screen import show
    from spite_env import Episode, InputError
    from spite_env.inputs.files import as_path, write_atomically
    from spite_env.table.positions import save_position

    if args.position is not None and args.step is None:
        raise InputError("--position needs --step N, to say which position")
    if args.gif is not None and (args.step is not None or args.agent is not None):
        raise InputError("--gif goes with --last and --player, not with --step or --agent")
    episode = Episode.load(args.file)
    output = args.gif if args.position is None else args.position
    if output is not None and output_file(output).resolve() == as_path(args.file).resolve():
        raise InputError(f"{output} is the episode itself; name another file to write")
    if args.gif is not None:
        from spite_env.render.animation import animate

        write_atomically(args.gif, animate(episode, args.player, args.last))
        return show(f"Saved {args.gif}")
    if args.position is not None:  # First, since a closed pipe ends the command.
        save_position(args.position, episode.game(args.step).position(), episode.rules)
    agent = None if args.agent is None else load_agent(args.agent, episode.rules, seed=0)
    judge = None if agent is None else Judge(args.agent, agent)
    if args.step is None:
        return replay.show_game(episode, args.player, args.last, judge)
    replay.show_step(episode, args.step, args.player, judge)
    if args.position is not None:
        show("", f"Saved the position in {args.position}")
    return None
