"""The commands behind docs/results.md, in folders by what they measure.

Run one from the project's root: `python -m benchmarks.speed.scale`. The modules beside this file
are helpers that the folders share.
"""
