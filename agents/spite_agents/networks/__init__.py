"""The networks that `ppo.network` names. Importing this loads torch."""

from spite_agents.models.torch.modules import MLP, MoveScorer, Recurrent, StateCritic

__all__ = ["MLP", "MoveScorer", "Recurrent", "StateCritic"]
