# ppo-moves against one frozen agent. Its win rate is a lower bound on how exploitable that agent is.
# For another target: --set env.opponent=champion
environment: SpiteMalice-v0
version: 2
algorithm: ppo
seed: 0
env:
  opponent: planner
