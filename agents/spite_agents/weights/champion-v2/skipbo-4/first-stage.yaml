# Written by spite-env 0.2.0
version: 1
environment: SpiteMalice-v0
algorithm: td
seed: 0
total_steps: 24000000
start_from: agents/spite_agents/weights/champion-v2/standard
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
    greedy: 3.0
    planner-v1: 1.0
  seat: random
  max_actions: 2000
  draw_reward: -0.3333333333333333
  progress_reward: 0.0
  illegal_action: forfeit
  encoding: tensor
self_play:
  every: 480000
  snapshots: 5
evaluation:
  opponents:
  - greedy
  every: 2400000
  early: 4
  games: 1000
  keep: last
  final_opponents:
  - greedy
  final_games: 2000
  final_seed: 5
td:
  learning_rate: 0.001
  trace_decay: 0.3
  mirror_share: 0.15
  games_per_round: 256
  replay_size: 1000000
  reuse: 1.5
  batch_size: 1536
  sibling_weight: 10.0
  exploration: 0.3
  weight_decay: 0.1
