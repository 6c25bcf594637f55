"""The one gate for code that comes inside a stored thing: a run, an evaluation, a sweep, a .zip."""

import os

from spite_env import InputError
from spite_env.inputs import check_flag

TRUST_VARIABLE = "SPITE_TRUST_CODE"


def is_code_trusted(trust_code: bool = False) -> bool:
    is_set = os.environ.get(TRUST_VARIABLE, "").strip().lower() in ("1", "true")
    return check_flag("trust_code", trust_code) or is_set


def require_trust(trust_code: bool, what_would_run: str) -> None:
    if not is_code_trusted(trust_code):
        raise InputError(
            f"{what_would_run}. If you trust it, pass --trust-code or trust_code=True, or set "
            f"{TRUST_VARIABLE}=1"
        )
