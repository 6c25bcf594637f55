# Written by spite-env 0.1.0
version: 1
environment: SpiteMalice-v0
algorithm: td
seed: 0
total_steps: 14000000
start_from: null
device: cpu
threads: 1
checkpoint_seconds: 30.0
env:
  rules:
    payoff_size: 20
    build_stacks: 4
    first_player: random
    king_as_ace: false
    bonus_kings: true
    forced_aces: true
    discard_all: true
    malice_plays: true
    recycle: when_empty
  opponent:
    greedy: 1.0
    planner: 1.0
  seat: random
  max_actions: 2000
  draw_reward: -1.0
  progress_reward: 0.0
  illegal_action: forfeit
self_play:
  every: 280000
  snapshots: 5
evaluation:
  opponents:
  - greedy
  - planner
  every: 1400000
  games: 200
  keep: last
  final_opponents:
  - greedy
  - planner
  final_games: 1000
  final_seed: 0
td:
  first_layer: 128
  second_layer: 32
  learning_rate: 0.0002
  trace_decay: 0.1
  planner_steps: 300000
  mirror_share: 0.5
  games_per_round: 128
  replay_size: 1000000
  reuse: 3.0
  batch_size: 512
