"""The ways to play a turn, and the three agents that choose among them."""
