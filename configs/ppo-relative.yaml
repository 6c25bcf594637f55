# A plain torch MLP on the relative encoding. A good start for a flat network of your own.
environment: SpiteMalice-v0
version: 2
algorithm: ppo
seed: 0
total_steps: 5_000_000
threads: 2
env:
  encoding: relative
ppo:  # Torch does better on larger batches.
  n_envs: 2048
  n_steps: 8
  batch_size: 4096
  advantage_filter: 0.25
