# The action-feature network on the tensor, against greedy under the standard rules.
environment: SpiteMalice-v0
algorithm: ppo
seed: 0
total_steps: 2_000_000
env:
  rules: standard
  opponent: greedy
  progress_reward: 0.2
