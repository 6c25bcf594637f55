"""The optional libraries: what is set before they load, and which extra brings a missing one."""

import contextlib
import os
from collections.abc import Iterator

from spite_env import InputError

# onnxruntime sends telemetry unless this is set when it loads, and some releases of torch load it
# with any optimiser. So it is set as the package is imported, unless the user has chosen.
NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"
os.environ[NO_TELEMETRY] = os.environ.get(NO_TELEMETRY) or "1"

_PACKAGES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib"),
    "onnx": ("torch", "onnx", "onnxruntime", "onnxscript"),
    "llm": ("openai",),
}


@contextlib.contextmanager
def needs_extra(user: str, extra: str = "train") -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in _PACKAGES[extra]:
            raise
        raise InputError(
            f'{user} needs {package}, which comes with: pip install "spite-env[{extra}]"'
        ) from None
