"""The name under which the actions, tensor, rewards, deals and greedy bot are frozen."""

ENVIRONMENT = "SpiteMalice-v0"
