"""Those of the optimisers, which exist both in torch and in compiled code."""

MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-5
# Muon (Jordan and others, 2024): these push all of a matrix's singular values towards 1.
NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
# The momentum of an unused feature decays into subnormal numbers, which are many times slower.
NEGLIGIBLE = 1e-15
MUON_SIZE = 0.2  # The root mean square of its steps, which is about that of Adam's.
