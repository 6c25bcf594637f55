# Never meets greedy or the planner before its final evaluation.
algorithm: td
seed: 0
total_steps: 2_000_000
env: {rules: standard, opponent: self}
td:
  mirror_share: 0.75
  planner_steps: 0  # With features: 1, it would else begin by watching the planner.
evaluation: {opponents: [random], games: 100, keep: last, final_opponents: [greedy]}
