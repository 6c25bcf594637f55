# Written by spite-env 0.2.0
version: 1
environment: SpiteMalice-v0
algorithm: td
seed: 0
total_steps: 4000000
start_from: agents/spite_agents/weights/champion-v2/malice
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
    players: 3
    decks: 3
    jokers: 0
    numbered: false
  opponent:
    greedy: 3.0
    planner-v1: 1.0
  seat: random
  max_actions: 2000
  draw_reward: -0.5
  progress_reward: 0.0
  illegal_action: forfeit
  encoding: tensor
self_play:
  every: 80000
  snapshots: 5
evaluation:
  opponents:
  - greedy
  every: 400000
  early: 4
  games: 1002
  keep: last
  final_opponents:
  - greedy
  final_games: 2004
  final_seed: 5
td:
  learning_rate: 0.0005
  trace_decay: 0.3
  mirror_share: 0.2
  games_per_round: 256
  replay_size: 1000000
  reuse: 1.5
  batch_size: 1536
  sibling_weight: 10.0
  exploration: 0.3
  weight_decay: 0.1
