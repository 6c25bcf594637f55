# A move scorer with a GRU that remembers the game so far, against greedy.
environment: SpiteMalice-v0
algorithm: ppo
seed: 0
total_steps: 3_500_000
threads: 2
env:
  rules: standard
  encoding: moves
  opponent: greedy
  progress_reward: 0.15
  draw_reward: -2  # Else a learner that is behind would stall, to stop losing lead_reward.
ppo:
  network: Recurrent
  n_envs: 1024
  n_steps: 8
  batch_size: 1024
  learning_rate: 5e-3
  gae_lambda: 0.6
  ent_coef: 0.02
  lead_reward: 0.1
