"""The rules, as compiled functions over one record. Open to our packages; not promised to users.

`state` has the cards, the piles and the switches, and `actions` the table of 142 actions.
`deal` has the deal and who starts. `legal` has what may be played: builds, wild Kings, forced Aces,
discards and Malice. `moves` has what a move does: completed stacks, recycling, bonus Kings,
drawing, winning and stalemate. `hidden` has what a player cannot see, `greedy` the frozen bot.

To read the rules as plain Python, or to step through them, see tests/env/engine/plain_rules.py,
which the tests play against these. Nothing here checks bounds, so Python checks every value first.
"""
