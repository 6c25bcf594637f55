"""`MoveScorer` in compiled code, as it plays and as our PPO trains it."""
