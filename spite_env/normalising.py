"""Stops SB3's `VecNormalize` from turning integer observations into zeros."""

import inspect

from gymnasium.spaces import Dict, Space

from spite_env.errors import InputError


def refuse_lossy_normaliser(observation_space: Space) -> None:
    """For `reset`. A wrapper tells the environment nothing, so it is sought among the callers."""
    frame = inspect.currentframe() if isinstance(observation_space, Dict) else None
    while frame is not None:
        if frame.f_code.co_qualname == "VecNormalize.reset":
            normaliser = frame.f_locals["self"]
            # SB3 stores the normalised numbers in the type of the normaliser's own space.
            for part in (normaliser.norm_obs and normaliser.norm_obs_keys) or []:
                if (dtype := normaliser.observation_space[part].dtype).kind != "f":
                    raise InputError(
                        f"SB3 would store VecNormalize's output for {part!r} as {dtype}, which "
                        "cuts most of it to zero. Its numbers are already small: give VecNormalize "
                        'norm_obs=False, or norm_obs_keys=["table"]'
                    )
        frame = frame.f_back
