# Written by spite-env 0.2.0
version: 1
environment: SpiteMalice-v0
algorithm: td
seed: 1
total_steps: 45000000
start_from: runs/champion-skipbo-4  # What first-stage.yaml made.
device: cpu
threads: 1
checkpoint_seconds: 30.0
env:
  rules:
    payoff_size: 30
    build_stacks: 4
    first_player: random
    king_as_ace: true
    bonus_kings: false
    forced_aces: false
    discard_all: false
    malice_plays: false
    recycle: when_empty
    stalemate: pass
    players: 4
    decks: 3
    jokers: 2
    numbered: true
  opponent:
    greedy: 12.0
    planner-v1: 2.0
    staller: 1.0
  seat: random
  max_actions: 2000
  draw_reward: -0.3333333333333333
  progress_reward: 0.0
  illegal_action: forfeit
  encoding: tensor
self_play:
  every: 900000
  snapshots: 5
evaluation:
  opponents:
  - greedy
  every: 4500000
  early: 4
  games: 1000
  keep: last
  final_opponents:
  - greedy
  final_games: 2000
  final_seed: 5
td:
  learning_rate: 0.0006
  trace_decay: 0.15
  mirror_share: 0.05
  games_per_round: 256
  replay_size: 1000000
  reuse: 1.5
  batch_size: 2048
  sibling_weight: 10.0
  exploration: 0.3
  weight_decay: 0.05
