"""The endings of a turn, the value functions over them, and the compiled agents."""
