"""`spite export`: an agent's network as an ONNX file."""

import argparse

from spite_cli.terminal.messages import tell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help="a run folder, an SB3 .zip or module:name")
    parser.add_argument(
        "file", metavar="FILE.onnx", help="the file to write, which is an agent too"
    )


def run(args: argparse.Namespace) -> None:
    from spite_agents import export
    from spite_cli.terminal.saving import keeping_earlier

    with keeping_earlier(args.file):
        positions = export(args.agent, args.file)
    tell(f"The file scores {positions:,} real positions as the network does.")
    print(args.file)
