# ppo-moves under the malice rules.
environment: SpiteMalice-v0
version: 2
algorithm: ppo
seed: 0
env:
  rules: malice
