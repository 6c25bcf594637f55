# A move scorer against three greedy bots at Skip-Bo for four.
environment: SpiteMalice-v0
version: 2
algorithm: ppo
seed: 0
total_steps: 20_000_000
env:
  rules: skipbo,players=4
  progress_reward: 0.2
ppo:
  n_envs: 512
  n_steps: 32
  gae_lambda: 0.87
evaluation:
  keep: last  # The late models differ by less than 1,000 games can tell.
