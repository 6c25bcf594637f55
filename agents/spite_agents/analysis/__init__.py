"""The judge, the kinds of mistake, replays of one game, and reviews of many."""
