"""What a learner sees, and how it names a move. A released encoding never changes."""
