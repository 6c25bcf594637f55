"""The value function of `champion-v1` and `search-v1`, and of every model like theirs. Frozen."""
