# ppo-moves at Skip-Bo for two.
environment: SpiteMalice-v0
version: 2
algorithm: ppo
seed: 0
env:
  rules: skipbo
