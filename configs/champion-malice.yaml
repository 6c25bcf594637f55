# Made the shipped champion for the malice rules.
algorithm: td
seed: 0
total_steps: 20_000_000
env:
  rules: malice
  opponent: {greedy: 1, planner: 1}
td:
  mirror_share: 0.5
  replay_size: 1_000_000
  batch_size: 512
evaluation: {opponents: [greedy, planner], games: 500, keep: last, final_games: 2000}
