"""Where SB3's `.zip` files look for `ActionFeaturePolicy`."""

from spite_agents.models.sb3.policy import ActionFeaturePolicy

__all__ = ["ActionFeaturePolicy"]

ActionFeaturePolicy.__module__ = __name__  # So that new files name this path too.
