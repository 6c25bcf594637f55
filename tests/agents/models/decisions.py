import numpy as np

from spite_env import NUM_ACTIONS, GameBatch


def decisions(rules="malice", steps=60):
    """Observations and masks from play that builds when it can, most of the time."""
    batch, generator, seen = GameBatch(16, rules=rules, seed=0), np.random.default_rng(0), []
    liking = np.where((np.arange(NUM_ACTIONS) < 72) | (np.arange(NUM_ACTIONS) > 123), 3, 1)
    for _ in range(steps):
        seen.append((batch.observe(), batch.action_mask()))
        noise = generator.random((16, NUM_ACTIONS)) + 0.01
        _, terminated, truncated = batch.step((seen[-1][1] * liking * noise).argmax(1))
        batch.reset(terminated | truncated)
    return tuple(map(np.concatenate, zip(*seen, strict=True)))
