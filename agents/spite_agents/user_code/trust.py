"""The one gate for code that comes inside a stored thing: a run, an evaluation, a sweep, a .zip."""

import contextlib
import os
from collections.abc import Iterator
from contextvars import ContextVar

from spite_env.errors import InputError
from spite_env.inputs.checks import check_flag

TRUST_VARIABLE = "SPITE_TRUST_CODE"
_IS_TRUSTED: ContextVar[bool] = ContextVar("is_trusted", default=False)


@contextlib.contextmanager
def trusting_code(trust_code: bool) -> Iterator[None]:
    """Within it, if `trust_code`, stored code may run."""
    token = _IS_TRUSTED.set(check_flag("trust_code", trust_code) or _IS_TRUSTED.get())
    try:
        yield
    finally:
        _IS_TRUSTED.reset(token)


def is_code_trusted() -> bool:
    return _IS_TRUSTED.get() or os.environ.get(TRUST_VARIABLE, "").strip().lower() in ("1", "true")


def require_trust(what_would_run: str) -> None:
    if not is_code_trusted():
        raise InputError(
            f"{what_would_run}. If you trust it, pass --trust-code or trust_code=True, or set "
            f"{TRUST_VARIABLE}=1"
        )
