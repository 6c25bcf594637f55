# A move scorer against three greedy bots at Skip-Bo for four: under five minutes on two cores.
environment: SpiteMalice-v0
algorithm: ppo
seed: 0
total_steps: 13_000_000
threads: 2
env:
  rules: skipbo,players=4
  encoding: moves
  opponent: greedy
  progress_reward: 0.2
  draw_reward: -3  # Else a learner that is behind would stall, to stop losing lead_reward.
ppo:
  n_envs: 512
  n_steps: 32
  batch_size: 2048
  learning_rate: 1.5e-2
  gamma: 0.99
  gae_lambda: 0.87
  ent_coef: 0.02
  lead_reward: 0.15
evaluation:
  keep: last  # The late models differ by less than 1,000 games can tell.
