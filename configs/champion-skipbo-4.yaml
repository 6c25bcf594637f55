# Made the first stage of champion-v2 for more than two seats. The second lies beside its weights.
# Run it in a checkout.
algorithm: td
seed: 0
total_steps: 24_000_000
start_from: agents/spite_agents/weights/champion-v2/standard
env:
  rules: skipbo,players=4
  opponent: {greedy: 3, planner-v1: 1}
td:
  mirror_share: 0.15
  trace_decay: 0.3
  learning_rate: 1e-3
  games_per_round: 256
  replay_size: 1_000_000
  reuse: 1.5
  batch_size: 1536
evaluation: {opponents: [greedy], games: 1000, keep: last, final_games: 2000, final_seed: 5}
