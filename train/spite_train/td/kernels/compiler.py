"""This folder's `jit`."""

from pathlib import Path

from spite_agents.planning import compiler as planning
from spite_env.engine.compiler import Compiler

jit = Compiler(Path(__file__).parent, below=planning.jit)
