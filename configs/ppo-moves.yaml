# A small network that scores each legal move, against greedy. These are PPO's defaults.
environment: SpiteMalice-v0
version: 2
algorithm: ppo
seed: 0
total_steps: 8_000_000
env:
  rules: standard
  encoding: moves
  opponent: greedy
  progress_reward: 0.05
  draw_reward: -3  # Else a learner that is behind would stall, to stop losing lead_reward.
ppo:
  n_envs: 1024
  n_steps: 16
  batch_size: 2048
  optimizer: muon
  learning_rate: 1.5e-2
  gamma: 0.99
  gae_lambda: 0.82
  ent_coef: 0.02
  lead_reward: 0.15
