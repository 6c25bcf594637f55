"""Glue for other people's libraries: `torch`, `tianshou`, `torchrl` and `rllib`.

`sb3` is behind `make_sb3_vec_env`. Each module imports its library, and nothing imports them
for you. A `network` is any torch module that maps observations to `(logits, values)`,
such as `ActionFeatureNetwork`. It gets float tensors, in a dict if the encoding is `moves`, and
the masks too if its `forward` needs a second argument.
"""
