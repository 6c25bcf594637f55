"""Cards, actions, moves and positions as plain values."""
