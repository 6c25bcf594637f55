# A plain MLP on the relative encoding, against greedy. A good start for a flat network of your own.
environment: SpiteMalice-v0
algorithm: ppo
seed: 0
total_steps: 5_000_000
threads: 2
env:
  rules: standard
  encoding: relative
  opponent: greedy
  progress_reward: 0.2
ppo:
  n_envs: 1024
  n_steps: 16
  batch_size: 2048
  learning_rate: 3e-3
  gae_lambda: 0.7
  ent_coef: 0.05  # With much less, this policy soon stops exploring.
