"""A policy that scores each action from that action's own features.

The names here need torch, so each is imported when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spite_agents.models.sb3.policy import ActionFeaturePolicy
    from spite_agents.models.torch.action_features import ActionFeatureNetwork
    from spite_agents.ppo.conversion import from_sb3, to_sb3

__all__ = ["ActionFeatureNetwork", "ActionFeaturePolicy", "from_sb3", "to_sb3"]

_MODULES = {
    "ActionFeatureNetwork": "spite_agents.models.torch.action_features",
    "ActionFeaturePolicy": "spite_agents.ppo.policy",
    "from_sb3": "spite_agents.ppo.conversion",
    "to_sb3": "spite_agents.ppo.conversion",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name]), name)
