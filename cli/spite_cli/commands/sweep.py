"""`spite sweep`: a config over seeds and a grid of values."""

import argparse
import json

from spite_cli.commands.options import whole_number
from spite_cli.terminal.messages import tell


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "config", metavar="CONFIG", help="a YAML file, or a shipped name such as td"
    )
    parser.add_argument(
        "--grid",
        metavar="KEY=A,B",
        action="append",
        help="the values to try for one key, such as env.rules=standard,malice; may be repeated",
    )
    parser.add_argument(
        "--seeds",
        metavar="N",
        type=whole_number,
        default=3,
        help="seeds for each setting (default: 3)",
    )
    parser.add_argument(
        "--set", metavar="KEY=VALUE", action="append", help="change one key in every run"
    )
    parser.add_argument("--out", metavar="DIR", help="the sweep's folder (default: sweeps/<name>)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--workers", metavar="N", type=whole_number, default=1, help="local processes (default: 1)"
    )
    where.add_argument("--address", help="run on this Ray cluster: HOST:PORT, or auto")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> None:
    from spite_cli.terminal.screen import show, show_sheet
    from spite_env.render import printable
    from spite_train.sweeps.driver import sweep
    from spite_train.sweeps.summary import CURVES_FILE, PLOT_FILE, TABLE_FILE, sheet_of

    try:
        result = sweep(
            args.config,
            grid=args.grid,
            seeds=args.seeds,
            out=args.out,
            overrides=args.set,
            workers=args.workers,
            address=args.address,
        )
    except KeyboardInterrupt:
        tell("Stopped. The same command goes on from here.")
        raise SystemExit(130) from None
    if args.json:
        print(json.dumps(result.to_dict(), indent=2))
    elif result.rows:
        show_sheet(sheet_of(result))
        show(f"See {result.folder / TABLE_FILE}, and {CURVES_FILE} and {PLOT_FILE} beside it")
    for folder, problem in result.failures.items():
        tell(printable(f"{folder} failed: {problem}"))
    if result.failures:
        raise SystemExit(1)
