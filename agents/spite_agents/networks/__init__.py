"""Torch modules as agents."""
