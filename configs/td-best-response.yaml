# How far can one frozen agent be exploited? Another: --set env.opponent=planner
algorithm: td
seed: 0
total_steps: 1_000_000
start_from: champion
env: {rules: standard, opponent: champion}
td: {learning_rate: 1e-4, batch_size: 512}
evaluation: {every: 1_000_000, games: 200, keep: last}
