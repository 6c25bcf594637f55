"""The runner: the run folder, evaluation, the pool of opponents and checkpoints."""
