"""The `spite` command."""

from spite_cli.command import main

__all__ = ["main"]
