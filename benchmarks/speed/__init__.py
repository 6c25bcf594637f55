"""Time and memory: of the environments, the agents and the commands."""
