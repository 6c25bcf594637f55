"""The `spite` command."""

from spite_cli.entry import main

__all__ = ["main"]
