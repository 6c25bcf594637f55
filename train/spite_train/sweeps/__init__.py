"""A config over seeds and a grid of values: plan the runs, spread them out, and sum them up."""
