"""A learned value function over the endings of a turn."""
