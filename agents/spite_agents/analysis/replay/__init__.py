"""One game, move by move: the chance of winning, the luck, and the mistakes."""
