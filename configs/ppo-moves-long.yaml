# A wider move scorer against greedy, with larger batches, for some minutes.
environment: SpiteMalice-v0
algorithm: ppo
seed: 0
total_steps: 30_000_000
threads: 2
env:
  rules: standard
  encoding: moves
  opponent: greedy
  progress_reward: 0.15
  draw_reward: -2  # Else a learner that is behind would stall, to stop losing lead_reward.
ppo:
  net_arch: {pi: [48], vf: [128]}
  n_envs: 2048
  n_steps: 8
  batch_size: 2048
  learning_rate: 6e-3
  gae_lambda: 0.6
  ent_coef: 0.02
  lead_reward: 0.1
evaluation:
  keep: last  # The late models differ by less than 1,000 games can tell.
