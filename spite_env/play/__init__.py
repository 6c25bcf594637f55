"""Games in progress, and the agents that play them."""
