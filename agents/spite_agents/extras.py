"""Says which extra to install when torch or Stable-Baselines3 is missing."""

import contextlib
from collections.abc import Iterator

from spite_env.errors import InputError


@contextlib.contextmanager
def needs_train_extra(user: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in ("torch", "stable_baselines3", "sb3_contrib"):
            raise
        raise InputError(
            f'{user} needs {package}, which comes with: pip install "spite-env[train]"'
        ) from None
