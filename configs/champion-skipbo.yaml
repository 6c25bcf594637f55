# Made champion-v2 for skipbo, from its weights for standard. Run it in a checkout.
algorithm: td
seed: 0
total_steps: 5_000_000
start_from: agents/spite_agents/weights/champion-v2/standard
env:
  rules: skipbo
  opponent: {greedy: 3, planner-v1: 1, staller: 1}
td:
  mirror_share: 0.5
  trace_decay: 0.3
  learning_rate: 3e-4
  games_per_round: 256
  replay_size: 1_000_000
  reuse: 1.5
  batch_size: 1536
evaluation: {opponents: [greedy, planner-v1], games: 1000, keep: last, final_games: 2000, final_seed: 5}
