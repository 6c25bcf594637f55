"""The compiled parts of the policy. They read the public tensor, and never a game."""
