"""All of the plumbing for Numba. Its private names are used here, and nowhere else."""

from spite_env.jit.decorator import jit

__all__ = ["jit"]
