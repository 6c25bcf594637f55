"""A torch module of the user's as the network."""
