"""How often agents win, and how well learners learn."""
