# PPO against one frozen agent. Its win rate is a lower bound on how exploitable that agent is.
# For another target: --set env.opponent=champion
environment: SpiteMalice-v0
algorithm: ppo
seed: 0
total_steps: 2_000_000
env:
  rules: standard
  opponent: planner
  progress_reward: 0.2
