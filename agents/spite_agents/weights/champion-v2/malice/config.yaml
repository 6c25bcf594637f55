# Written by spite-env 0.1.0
version: 1
environment: SpiteMalice-v0
algorithm: td
seed: 1
total_steps: 20000000
start_from: runs/champion-malice  # What first-stage.yaml made.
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
    greedy: 5.0
    champion-v1: 3.0
    staller: 1.0
  seat: random
  max_actions: 2000
  draw_reward: -1.0
  progress_reward: 0.0
  illegal_action: forfeit
  encoding: tensor
self_play:
  every: 400000
  snapshots: 5
evaluation:
  opponents:
  - greedy
  every: 2000000
  early: 4
  games: 1000
  keep: last
  final_opponents:
  - greedy
  final_games: 2000
  final_seed: 0
td:
  features: null
  learning_rate: 0.0005
  trace_decay: 0.3
  mirror_share: 0.25
  games_per_round: 256
  replay_size: 1000000
  reuse: 1.5
  batch_size: 1536
