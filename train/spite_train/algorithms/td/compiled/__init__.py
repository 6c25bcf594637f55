"""The default network, which is the champion's, and needs no torch."""
