"""Our PPO. `algorithm` is the learner, and the rest is what it is given."""
