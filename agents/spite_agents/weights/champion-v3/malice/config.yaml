# Written by spite-env 0.2.0
version: 1
environment: SpiteMalice-v0
algorithm: td
seed: 2
total_steps: 8000000
start_from: champion-v2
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
    stalemate: draw
  opponent:
    greedy: 3.0
    champion-v1: 2.0
    staller: 1.0
  seat: random
  max_actions: 2000
  draw_reward: -1.0
  progress_reward: 0.0
  illegal_action: forfeit
  encoding: tensor
self_play:
  every: 160000
  snapshots: 5
evaluation:
  opponents:
  - greedy
  every: 4000000
  early: 0
  games: 200
  keep: last
  final_opponents:
  - greedy
  - champion-v1
  final_games: 4000
  final_seed: 777
td:
  network: null
  network_options: {}
  cap: 256
  learning_rate: 0.0002
  trace_decay: 0.3
  mirror_share: 0.4
  games_per_round: 256
  replay_size: 1000000
  reuse: 1.5
  batch_size: 1536
  sibling_weight: 10.0
  exploration: 0.3
  weight_decay: 0.1
