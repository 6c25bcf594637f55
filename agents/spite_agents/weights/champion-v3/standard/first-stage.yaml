# Written by spite-env 0.2.0
version: 1
environment: SpiteMalice-v0
algorithm: td
seed: 2
total_steps: 9000000
start_from: champion-v2
device: cpu
threads: 1
checkpoint_seconds: 30.0
env:
  rules:
    payoff_size: 20
    build_stacks: 4
    first_player: high_card
    king_as_ace: true
    bonus_kings: false
    forced_aces: false
    discard_all: false
    malice_plays: false
    recycle: at_once
    stalemate: draw
  opponent:
    greedy: 3.0
    planner-v1: 1.0
    staller: 3.0
  seat: random
  max_actions: 2000
  draw_reward: -1.0
  progress_reward: 0.0
  illegal_action: forfeit
  encoding: tensor
self_play:
  every: 180000
  snapshots: 5
evaluation:
  opponents:
  - greedy
  - staller
  every: 3000000
  early: 0
  games: 1000
  keep: last
  final_opponents:
  - greedy
  - staller
  - champion-v2
  final_games: 4000
  final_seed: 777
td:
  network: null
  network_options: {}
  cap: 128
  learning_rate: 0.0002
  trace_decay: 0.4
  mirror_share: 0.3
  games_per_round: 256
  replay_size: 1000000
  reuse: 1.5
  batch_size: 1536
  sibling_weight: 10.0
  exploration: 0.3
  weight_decay: 0.1
