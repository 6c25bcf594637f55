"""The rules, as compiled functions over one record. Our other packages import them from here.

`state` has the cards, seats, piles and switches, and `actions` the table of 142 actions.
`dealing` has the deal and who starts. `legal` has what may be played: builds, wild Kings, forced
Aces, discards and Malice. `moves` has what a move does: completed stacks, recycling, bonus Kings,
drawing, winning, passing and stalemate. `hidden` has what a player cannot see, and `greedy` the
frozen bot.

To read the rules as plain Python, or to step through them, see tests/env/engine/plain_rules.py,
which the tests play against these. Nothing here checks bounds, so Python checks every value first.
"""

from spite_env.engine.actions import *
from spite_env.engine.dealing import *
from spite_env.engine.generator import *
from spite_env.engine.greedy import *
from spite_env.engine.hidden import *
from spite_env.engine.legal import *
from spite_env.engine.moves import *
from spite_env.engine.state import *
