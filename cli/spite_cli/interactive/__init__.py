"""A person playing at the terminal."""
