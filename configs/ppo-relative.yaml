# A plain torch MLP on the relative encoding. A good start for a flat network of your own.
environment: SpiteMalice-v0
algorithm: ppo
seed: 0
total_steps: 5_000_000
threads: 2
env:
  encoding: relative
