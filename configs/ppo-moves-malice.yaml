# The network of ppo-moves, against greedy under the malice rules.
environment: SpiteMalice-v0
algorithm: ppo
seed: 0
total_steps: 4_000_000
threads: 2
env:
  rules: malice
  encoding: moves
  opponent: greedy
  progress_reward: 0.2
ppo:
  n_envs: 1024
  n_steps: 8
  batch_size: 1024
  learning_rate: 7e-3
  gamma: 1.0
  gae_lambda: 0.45
  ent_coef: 0.02
