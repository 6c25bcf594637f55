# A small network that scores each legal move, against greedy: a minute on two cores.
environment: SpiteMalice-v0
algorithm: ppo
seed: 0
total_steps: 4_000_000
env:
  rules: standard
  encoding: moves
  opponent: greedy
  progress_reward: 0.2
ppo:
  n_envs: 1024
  n_steps: 16
  batch_size: 2048
  learning_rate: 1e-2
  gamma: 1.0
  gae_lambda: 0.55
  ent_coef: 0.003
