# Made champion-v2 for malice with more than two seats, from its weights for two. Run it in a checkout.
algorithm: td
seed: 0
total_steps: 4_000_000
start_from: agents/spite_agents/weights/champion-v2/malice
env:
  rules: malice,players=3,decks=3
  opponent: {greedy: 3, planner-v1: 1}
td:
  mirror_share: 0.2
  trace_decay: 0.3
  learning_rate: 5e-4
  games_per_round: 256
  replay_size: 1_000_000
  reuse: 1.5
  batch_size: 1536
evaluation: {opponents: [greedy], games: 1000, keep: last, final_games: 2004, final_seed: 5}
