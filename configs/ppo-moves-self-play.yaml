# One network plays both seats, and both learn. It meets greedy only in the final evaluation.
environment: SpiteMalice-v0
version: 2
algorithm: ppo
seed: 0
total_steps: 16_000_000
env:
  opponent: self
ppo:
  mirror_share: 1
evaluation:
  opponents: [planner]  # For the learning curve; `keep: last` lets it choose nothing.
  keep: last
  final_opponents: [greedy, planner]
