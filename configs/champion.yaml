# Made the shipped champion for the standard rules.
algorithm: td
seed: 0
total_steps: 22_000_000
env:
  rules: standard
  opponent: {greedy: 1, planner: 1}
td:
  mirror_share: 0.5
  replay_size: 1_000_000
  batch_size: 512
evaluation: {opponents: [greedy, planner], games: 500, keep: last, final_games: 2000}
