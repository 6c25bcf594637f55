"""TD(λ) on afterstates: the algorithm behind `champion`. It needs no torch."""
