"""Train an agent from a YAML config."""

import argparse

from spite_cli.terminal.messages import tell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config", metavar="CONFIG", help="a YAML file, a run folder, or a shipped name such as ppo"
    )
    parser.add_argument("--out", metavar="DIR", help="the run folder (default: runs/<name>)")
    parser.add_argument(
        "--set",
        metavar="KEY=VALUE",
        action="append",
        help="change one key, such as env.rules=malice; may be repeated",
    )
    parser.add_argument(
        "--resume",
        action="store_true",
        help="go on from the last checkpoint; a larger total_steps extends even a finished run",
    )


def run(args: argparse.Namespace) -> None:
    from spite_train import train
    from spite_train.run.interrupts import Interrupted

    try:
        print(train(args.config, out=args.out, overrides=args.set, resume=args.resume))
    except Interrupted as stop:
        tell(str(stop))
        raise SystemExit(stop.exit_code) from None
