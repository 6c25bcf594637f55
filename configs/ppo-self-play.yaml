# PPO against its own past snapshots alone. It meets greedy only in the final evaluation.
environment: SpiteMalice-v0
algorithm: ppo
seed: 0
total_steps: 2_000_000
env:
  rules: standard
  opponent: self
  progress_reward: 0.2  # Two untrained players always draw, which would teach them nothing.
self_play:
  every: 100_000
  snapshots: 3
evaluation:
  opponents: [planner]  # For the learning curve; `keep: last` lets it choose nothing.
  keep: last
  final_opponents: [greedy, planner]
