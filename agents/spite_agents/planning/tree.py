"""The distinct ways to play a turn, up to the next unknown card. Every planning agent uses this.

The tree grows from a copy of the game with the hidden cards cut out, so what reads it cannot cheat.
"""

from typing import Any, TypeAlias

import numpy as np

from spite_env.encodings import distinct_stacks, payoff_gap
from spite_env.engine import (
    ACE_TO_QUEEN,
    ALL_FOUR,
    FIRST_MALICE,
    FIRST_OF_EACH_RANK,
    FIRST_PILE_BUILD,
    KING,
    KINGS,
    PILES,
    STACKS,
    SUITS,
    Actions,
    GameState,
    PlayerState,
    as_set,
    at_rank,
    blind,
    for_each_game_type,
    held_cards,
    is_wide,
    legal_actions,
    move_card,
    mover,
    next_player,
    nth_action,
    pass_to_an_action,
    rank_of,
    scramble,
    settling_reveals,
    step,
)
from spite_env.jit import jit, lowest

MAX_NODES = 8192
BUCKETS = 4 * MAX_NODES
ROOT, NO_ACTION = 0, -1

# What may happen at a node besides further plays.
MUST_PLAY, MAY_DISCARD, REVEALS, PASSES, STUCK = range(5)

TREE = for_each_game_type(
    lambda game: [
        ("size", np.int64),
        ("games", game, (MAX_NODES,)),
        ("keys", np.uint64, (MAX_NODES,)),
        # A hash table of the nodes. A bucket is in use only if its node agrees, so none is cleared.
        ("nodes", np.uint16, (BUCKETS,)),
        ("buckets", np.uint16, (MAX_NODES,)),
        ("parents", np.int16, (MAX_NODES,)),
        ("actions", np.int16, (MAX_NODES,)),
        ("kinds", np.int8, (MAX_NODES,)),
        ("queue", np.int16, (2 * MAX_NODES,)),  # It starts in the middle, and grows at both ends.
        ("front", np.int64),
        ("back", np.int64),
    ]
)
Tree: TypeAlias = Any


@jit.small
def _rank_counts(player: PlayerState) -> int:
    """Four bits for each rank, and more for the Kings."""
    counts = 0
    for deck in range(len(player.held)):
        for suit in range(SUITS):
            counts += player.held[deck] >> suit & FIRST_OF_EACH_RANK
    return counts


@jit.small
def _key(game: GameState) -> np.uint64:
    """The same for two positions in a turn that differ only in the order of the stacks."""
    player, heights = mover(game), 0
    for stack in range(STACKS):
        heights += 1 << 4 * game.builds[stack].size
    other = next_player(game).payoff
    top = rank_of(other.top) if is_wide(game) and game.rules.numbered else lowest(as_set(other.top))
    sizes = (player.payoff.size << 8 | other.size) << 8 | top
    for pile in range(PILES):
        sizes = sizes << 8 | player.discards[pile].size
    key = scramble(np.uint64(heights)) + np.uint64(sizes)
    if not is_wide(game):
        key = scramble(key) + np.uint64(player.held[0] | player.held[1])
        return scramble(key) + np.uint64(player.held[0] & player.held[1])
    key = scramble(key) + np.uint64(held_cards(player) & ~KINGS if game.rules.malice_plays else 0)
    return scramble(key) + np.uint64(_rank_counts(player))


@jit.small
def actions_to_weigh(game: GameState) -> Actions:
    """Holding back a playable payoff card gains too rarely to be worth a look. Malice can be."""
    legal = legal_actions(game)
    payoff_builds = legal.builds & ALL_FOUR
    return Actions(payoff_builds, 0, 0, legal.malice) if payoff_builds else legal


@jit
def kind_of(game: GameState) -> int:
    if settling_reveals(game):
        return REVEALS
    actions = actions_to_weigh(game)
    if actions.discards:
        return MAY_DISCARD
    if actions.builds | actions.pile_builds | actions.malice:
        return MUST_PLAY
    seat, goes_on = game.to_move, pass_to_an_action(game)
    game.to_move = seat
    return PASSES if goes_on else STUCK


@jit.small
def _add_if_new(tree: Tree, key: np.uint64) -> bool:
    """Count the node after the last, unless another has its key."""
    bucket = np.int64(scramble(key) >> np.uint64(1)) & BUCKETS - 1
    while tree.nodes[bucket] < tree.size and tree.buckets[tree.nodes[bucket]] == bucket:
        if tree.keys[tree.nodes[bucket]] == key:
            return False
        bucket = bucket + 1 & BUCKETS - 1
    tree.nodes[bucket], tree.buckets[tree.size], tree.keys[tree.size] = tree.size, bucket, key
    tree.size += 1
    return True


@jit
def _add_child(tree: Tree, parent: int, action: int, parent_gap: int) -> None:
    node = tree.size
    tree.games[node] = tree.games[parent]
    game = tree.games[node]
    move_card(game, action)
    if not _add_if_new(tree, _key(game)):
        return
    tree.parents[node], tree.actions[node] = parent, action
    tree.kinds[node] = kind_of(game)
    if tree.kinds[node] == REVEALS:
        return
    if parent_gap == 0 or payoff_gap(game, mover(game)) < parent_gap:
        tree.front -= 1
        tree.queue[tree.front] = node
    else:
        tree.queue[tree.back] = node
        tree.back += 1


@jit.small
def _sparing_kings(builds: int) -> int:
    """Without those of a held King on a stack that another held card fits."""
    fitted = (builds & ACE_TO_QUEEN) >> STACKS
    for ranks in 8, 4, 2, 1:
        fitted |= fitted >> ranks * STACKS
    return builds & ~at_rank(fitted & ALL_FOUR, KING)


@jit
def grow(tree: Tree, game: GameState, max_nodes: int, spares_kings: bool) -> None:
    """Fill the tree with the positions that plays can reach, up to `max_nodes` of them.

    Lines with the fewest detours from the payoff card come first, so the cap rarely hides a run.
    Kings make the largest trees, and one that `spares_kings` is about half the size.
    """
    tree.games[ROOT] = game
    blind(tree.games[ROOT])
    tree.size = 0
    _add_if_new(tree, _key(tree.games[ROOT]))
    tree.kinds[ROOT] = kind_of(tree.games[ROOT])
    tree.front, tree.back = MAX_NODES, MAX_NODES + 1
    tree.queue[tree.front] = ROOT
    while tree.front < tree.back and tree.size < max_nodes:
        node = tree.queue[tree.front]
        tree.front += 1
        here = tree.games[node]
        actions, stacks = actions_to_weigh(here), distinct_stacks(here)
        gap = payoff_gap(here, mover(here))
        builds = _sparing_kings(actions.builds) if spares_kings else actions.builds
        for first, plays in (
            (FIRST_MALICE, actions.malice),
            (0, builds & stacks),
            (FIRST_PILE_BUILD, actions.pile_builds & stacks),
        ):
            while plays and tree.size < max_nodes:
                _add_child(tree, node, first + lowest(plays), gap)
                plays &= plays - 1


@jit
def grow_one_line(tree: Tree) -> None:
    """For when the cap fell among forced plays: keep only the first of each, up to an ending."""
    tree.size = 1
    while tree.kinds[tree.size - 1] == MUST_PLAY:
        node, parent = tree.size, tree.size - 1
        tree.games[node], tree.size = tree.games[parent], node + 1
        tree.parents[node] = parent
        tree.actions[node] = nth_action(actions_to_weigh(tree.games[node]), 0)
        move_card(tree.games[node], tree.actions[node])
        tree.kinds[node] = kind_of(tree.games[node])


@jit
def write_line(tree: Tree, node: int, discard: int, line: np.ndarray) -> int:
    """Write the actions that lead to a node, then the discard if there is one. Tells how many."""
    depth, ancestor = 0, node
    while ancestor != ROOT:
        depth, ancestor = depth + 1, tree.parents[ancestor]
    line[depth] = discard
    for place in range(depth - 1, -1, -1):
        line[place], node = tree.actions[node], tree.parents[node]
    return depth + (discard != NO_ACTION)


@jit
def play_line(game: GameState, line: np.ndarray, length: int) -> None:
    for index in range(length):
        step(game, line[index])
