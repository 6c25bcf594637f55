"""The compiled parts of `planner`, `champion` and `search`."""
