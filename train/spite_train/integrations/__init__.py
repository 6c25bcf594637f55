"""Glue for other people's libraries: `torch`, `tianshou`, `torchrl` and `rllib`.

Each module imports its library, and nothing imports them for you. A `network` is any torch module
that maps observations to `(logits, values)`, such as `ActionFeatureNetwork`.
"""
