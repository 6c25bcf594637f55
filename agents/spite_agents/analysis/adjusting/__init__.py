"""Results with the luck of the cards taken out, in the manner of AIVAT."""
