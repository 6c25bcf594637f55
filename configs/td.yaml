# A quick value network. It needs no torch.
algorithm: td
seed: 0
total_steps: 800_000
env: {rules: standard, opponent: greedy}
evaluation: {every: 200_000, games: 500}
