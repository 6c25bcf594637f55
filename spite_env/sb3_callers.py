"""What an environment must know of SB3. It is told nothing, so it looks among its callers."""

import inspect
from typing import Any

from gymnasium.spaces import Dict, Space

from spite_env.errors import InputError
from spite_env.switches import Rules


def refuse_lossy_normaliser(observation_space: Space) -> None:
    """For `reset`: `VecNormalize` would turn integer observations into zeros."""
    normalisers = _callers("VecNormalize.reset") if isinstance(observation_space, Dict) else []
    for normaliser in normalisers:
        # SB3 stores the normalised numbers in the type of the normaliser's own space.
        for part in (normaliser.norm_obs and normaliser.norm_obs_keys) or []:
            if (dtype := normaliser.observation_space[part].dtype).kind != "f":
                raise InputError(
                    f"SB3 would store VecNormalize's output for {part!r} as {dtype}, which "
                    "cuts most of it to zero. Its numbers are already small: give VecNormalize "
                    'norm_obs=False, or norm_obs_keys=["table"]'
                )


def notes_on_saved_model() -> dict[str, Any]:
    """Of the environments that a model has learned in, if it is being saved and still has them."""
    for model in _callers("BaseAlgorithm.save"):
        if model._last_obs is not None and (rules := rules_of(model.env)):
            is_normalised = bool(getattr(model.get_vec_normalize_env(), "norm_obs", False))
            return {"rules_met": list(map(str, rules)), "is_normalised": is_normalised}
    return {}


def rules_of(vec_env: Any) -> list[Rules]:
    try:
        found = vec_env.get_attr("rules") if vec_env and vec_env.has_attr("rules") else []
    except (OSError, EOFError):  # Its worker processes have been closed.
        return []
    return list(dict.fromkeys(each for each in found if isinstance(each, Rules)))


def _callers(method: str) -> list[Any]:
    frame, found = inspect.currentframe(), []
    while frame is not None:
        if frame.f_code.co_qualname == method:
            found.append(frame.f_locals["self"])
        frame = frame.f_back
    return found
