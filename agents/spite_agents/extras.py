"""Says which extra to install when an optional library is missing."""

import contextlib
from collections.abc import Iterator

from spite_env.errors import InputError

_PACKAGES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib"),
    "onnx": ("torch", "onnx", "onnxruntime", "onnxscript"),
}


@contextlib.contextmanager
def needs_extra(user: str, extra: str = "train") -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in _PACKAGES[extra]:
            raise
        extras = "train,onnx" if (package, extra) == ("torch", "onnx") else extra
        raise InputError(
            f'{user} needs {package}, which comes with: pip install "spite-env[{extras}]"'
        ) from None
