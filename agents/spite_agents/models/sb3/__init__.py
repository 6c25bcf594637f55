"""Stable-Baselines3: our policy for it, its `.zip` files, and playing its models."""
