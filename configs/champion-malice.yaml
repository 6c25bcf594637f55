# Made the shipped champion for the malice rules.
algorithm: td
seed: 0
total_steps: 14_000_000
env:
  rules: malice
  opponent: {greedy: 1, planner: 1}
td:
  mirror_share: 0.5
  learning_rate: 2e-4
  replay_size: 1_000_000
  batch_size: 512
evaluation: {opponents: [greedy, planner], games: 200, keep: last, final_games: 1000}
