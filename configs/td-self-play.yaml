# Never meets greedy or the planner before its final evaluation.
algorithm: td
seed: 0
total_steps: 2_000_000
env: {rules: standard, opponent: self}
td:
  mirror_share: 0.75
evaluation: {opponents: [random], games: 100, keep: last, final_opponents: [greedy]}
