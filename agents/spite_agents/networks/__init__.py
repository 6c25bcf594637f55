"""The networks that `ppo.network` names. They need torch, so they are imported late."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spite_agents.models.torch.modules import MLP, MoveScorer, Recurrent, StateCritic

__all__ = ["MLP", "MoveScorer", "Recurrent", "StateCritic"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("spite_agents.models.torch.modules"), name)
