"""Cards, actions, moves and positions as plain values, and as words."""
