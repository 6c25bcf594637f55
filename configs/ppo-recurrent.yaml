# ppo-moves with a GRU that remembers the game so far. It needs torch.
environment: SpiteMalice-v0
version: 2
algorithm: ppo
seed: 0
total_steps: 4_000_000
threads: 2
ppo:
  network: Recurrent
