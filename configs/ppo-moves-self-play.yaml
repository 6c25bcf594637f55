# One network plays both seats, and both learn. It meets greedy only in the final evaluation.
environment: SpiteMalice-v0
algorithm: ppo
seed: 0
total_steps: 6_000_000
threads: 2
env:
  rules: standard
  encoding: moves
  opponent: self
  progress_reward: 0.15
  draw_reward: -2  # Else a learner that is behind would stall, to stop losing lead_reward.
ppo:
  n_envs: 1024
  n_steps: 8
  batch_size: 1024
  learning_rate: 7e-3
  gae_lambda: 0.7
  ent_coef: 0.02
  lead_reward: 0.1
  mirror_share: 1
evaluation:
  opponents: [planner]  # For the learning curve; `keep: last` lets it choose nothing.
  keep: last
  final_opponents: [greedy, planner]
