"""Train an agent from a YAML config, as `spite train` does. Run this file, or copy it."""

import argparse

import spite_train

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", help="a YAML file, or a shipped name such as ppo")
    parser.add_argument("--out", metavar="DIR", help="the run folder")
    parser.add_argument("--set", metavar="KEY=VALUE", action="append", help="change one key")
    parser.add_argument("--resume", action="store_true", help="go on from the last checkpoint")
    args = parser.parse_args()
    try:
        print(spite_train.train(args.config, out=args.out, overrides=args.set, resume=args.resume))
    except (ValueError, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    except KeyboardInterrupt as stop:
        parser.exit(getattr(stop, "exit_code", 130), f"{stop}\n")
