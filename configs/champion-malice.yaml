# Made the first stage of champion-v2 for the malice rules. The second lies beside its weights.
algorithm: td
seed: 0
total_steps: 36_000_000
env:
  rules: malice
  opponent: {greedy: 3, planner-v1: 1, staller: 1}
td:
  mirror_share: 0.5
  trace_decay: 0.3
  learning_rate: 1e-3
  games_per_round: 256
  replay_size: 1_000_000
  reuse: 1.5
  batch_size: 1536
evaluation: {opponents: [greedy, planner-v1], games: 1000, keep: last, final_games: 2000}
