"""A person playing against agents, and the way to do that at the terminal."""
