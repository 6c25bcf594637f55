# A wider move scorer against greedy, for some minutes. It leans less on the shaped rewards.
environment: SpiteMalice-v0
version: 2
algorithm: ppo
seed: 0
total_steps: 80_000_000
env:
  progress_reward: 0.03
  draw_reward: -2
ppo:
  net_arch: [64]
  batch_size: 4096
  learning_rate: 1e-2
  gamma: 0.997
  gae_lambda: 0.87
  lead_reward: 0.05
evaluation:
  keep: last  # The late models differ by less than 1,000 games can tell.
