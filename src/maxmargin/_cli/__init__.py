"""The `maxmargin` command: arguments in, text out."""

from maxmargin._cli.commands import main

__all__ = ["main"]
