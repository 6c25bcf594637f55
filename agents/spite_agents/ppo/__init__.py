"""A policy that scores each action from that action's own features.

The names here need torch, so each is imported when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spite_agents.ppo.conversion import from_sb3, to_sb3
    from spite_agents.ppo.network import ActionFeatureNetwork
    from spite_agents.ppo.policy import ActionFeaturePolicy

__all__ = ["ActionFeatureNetwork", "ActionFeaturePolicy", "from_sb3", "to_sb3"]

_MODULES = {
    "ActionFeatureNetwork": "network",
    "ActionFeaturePolicy": "policy",
    "from_sb3": "conversion",
    "to_sb3": "conversion",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
