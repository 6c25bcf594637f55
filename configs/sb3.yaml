# Stock MaskablePPO from sb3-contrib, with its own MlpPolicy. The keys under `sb3` are its keywords.
environment: SpiteMalice-v0
algorithm: sb3
seed: 0
total_steps: 1_500_000
env:
  rules: standard
  encoding: relative
  opponent: greedy
  progress_reward: 0.2
sb3:
  n_envs: 256
  n_steps: 32
  batch_size: 1024
  n_epochs: 2
  learning_rate: 2e-3
  gamma: 0.997
  gae_lambda: 0.8
  policy_kwargs: {net_arch: [64, 64]}
