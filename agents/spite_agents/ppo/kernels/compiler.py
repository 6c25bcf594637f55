"""This folder's `jit`."""

from pathlib import Path

from spite_env.engine import compiler

jit = compiler.Compiler(Path(__file__).parent, below=compiler.jit)
