"""Every ending of many games' turns, end to end, for a value function that takes them at once."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from spite_agents.planning.champion.afterstates import SLOTS, begin_inputs, write_table
from spite_agents.planning.champion.dense import AT, BLOCK, MOST_LEAD, EndingFeatures
from spite_agents.planning.champion.features import NOTHING
from spite_agents.planning.champion.network import update_sums
from spite_agents.planning.champion.value_function import SCRATCH, write_afterstate
from spite_agents.planning.endings import ENDING, NO_FAMILY, family_of
from spite_agents.planning.tree import (
    MAX_NODES,
    MAY_DISCARD,
    MUST_PLAY,
    NO_ACTION,
    REVEALS,
    ROOT,
    TREE,
    Tree,
    grow,
    grow_one_line,
    kind_of,
    write_line,
)
from spite_agents.planning.values import counted_lead, value_of
from spite_env import InputError
from spite_env.encodings import distinct_discards, first_twin
from spite_env.engine import (
    FIRST_DISCARD,
    HAND_SIZE,
    PILES,
    GameState,
    blind,
    for_each_game_type,
    is_discard,
    lead,
    move_card,
    mover,
    stalemate_result,
    unsigned,
)
from spite_env.inputs import MAX_BYTES
from spite_env.jit import as_bytes, count, for_chunks, jit, load64, lowest, put, scratch_record
from spite_env.play import MAX_LINE, GameArray, advance, is_live

GAMES_A_CALL = 256
WIDEST = 6 * BLOCK
ROOM = MAX_NODES * HAND_SIZE * PILES  # For the endings, or the nodes, of any one game.

_WORK = for_each_game_type(
    lambda game: [
        ("codes", np.int8, (ROOM * WIDEST,)),
        ("sums", np.int8, (WIDEST,)),
        ("summed", np.int16, (SLOTS,)),
        ("features", SCRATCH[game]),
        ("tree", TREE[game]),
        ("discards", np.int64, (MAX_NODES,)),  # By node, those that are listed.
        ("endings", ENDING, (ROOM,)),
        ("parents", np.int16, (ROOM,)),
        ("actions", np.int16, (ROOM,)),
        ("size", np.int64),
        ("nodes", np.int64),
    ]
)
Work: TypeAlias = Any
_AS_IT_IS = 1 << 62  # In place of a node's discards, where it is itself an ending.


class Branches(NamedTuple):
    """The trees without their positions: for each node, its parent and the action between."""

    parents: np.ndarray
    actions: np.ndarray


class Packed(NamedTuple):
    """Only an ending where the game is over has a value yet."""

    endings: np.ndarray
    codes: np.ndarray  # Their observations, as padded rows of whole numbers.
    starts: np.ndarray  # By game, and one more.
    branches: Branches
    roots: np.ndarray  # By game, where its nodes start.


@jit
def _grow_after(work: Work, game: GameState, first: int, cap: int) -> int:
    """The tree of the turn, or of what follows its `first` action. Counts its endings."""
    tree, trial = work.tree, work.features.trial
    trial[0] = game
    if first != NO_ACTION:
        first = first_twin(game, first)  # As a plan would.
        if is_discard(first):
            grow(tree, game, 1, True)
            work.discards[ROOT] = 1 << first - FIRST_DISCARD
            return 1
        blind(trial[0])
        move_card(trial[0], first)
        cap = 1 if kind_of(trial[0]) == REVEALS else cap
    grow(tree, trial[0], cap, True)
    found = _mark_endings(work)
    if found == 0:
        grow_one_line(tree)
        found = _mark_endings(work)
    return found


@jit
def _mark_endings(work: Work) -> int:
    """A win at hand is the only one."""
    tree, found = work.tree, 0
    for node in range(tree.size):
        if mover(tree.games[node]).payoff.size == 0:
            for other in range(tree.size):
                work.discards[other] = _AS_IT_IS * (other == node)
            return 1
        if tree.kinds[node] == MAY_DISCARD:
            work.discards[node] = distinct_discards(tree.games[node])
        else:
            work.discards[node] = _AS_IT_IS * (tree.kinds[node] != MUST_PLAY)
        found += count(work.discards[node])
    return found


@jit.small
def _add_ending(work: Work, node: int, discard: int, table: np.ndarray, width: int) -> None:
    game, ending, at = work.tree.games[node], work.endings[unsigned(work.size)], work.size * width
    work.size += 1
    write_afterstate(work.features, game, discard)
    update_sums(table, work.features.inputs.slots, width, width, work)
    for first in range(0, width, BLOCK):
        put(work.codes, at + first, load64(work.sums, first))
    work.codes[at + AT.lead] = max(min(lead(game), MOST_LEAD), -MOST_LEAD)
    ending.node, ending.discard, ending.family = node, discard, family_of(work.tree, node)
    if ending.family == NO_FAMILY:
        outcome = stalemate_result(game, game.to_move) if mover(game).payoff.size else 1
        work.codes[at + AT.is_over], work.codes[at + AT.outcome] = 1, outcome
        ending.lead, ending.chance = counted_lead(lead(game), outcome), outcome > 0
        ending.value = value_of(ending.lead, ending.chance)


@jit
def _add_endings(work: Work, tree: Tree, table: np.ndarray, width: int) -> None:
    begin_inputs(work.features.inputs, tree.games[ROOT])
    for node in range(tree.size):
        work.parents[work.nodes], work.actions[work.nodes] = tree.parents[node], tree.actions[node]
        work.nodes += 1
        discards = work.discards[node]
        if discards:
            work.features.goes_on = tree.kinds[node] == REVEALS
            write_table(work.features.inputs, tree.games[node], work.features.goes_on)
        while discards:
            discard = NO_ACTION if discards == _AS_IT_IS else FIRST_DISCARD + lowest(discards)
            _add_ending(work, node, discard, table, width)
            discards &= discards - 1


@jit
def _pack_some(
    states: np.ndarray,
    firsts: np.ndarray,
    cap: int,
    table: np.ndarray,
    width: int,
    works: np.ndarray,
    counts: np.ndarray,
) -> int:
    """As many games as there is room for, each with its counts of endings and of nodes."""
    work = works[0]
    work.size = work.nodes = 0
    for slot in range(SLOTS):
        work.summed[slot] = NOTHING
    for place in range(width):
        work.sums[place] = 0
    for index in range(len(states)):
        found = _grow_after(work, states[index], firsts[index], cap)
        if work.size + found > ROOM or work.nodes + work.tree.size > ROOM:
            return index
        counts[index, 0], counts[index, 1] = found, work.tree.size
        _add_endings(work, work.tree, table, width)
    return len(states)


def pack(
    states: np.ndarray,
    features: EndingFeatures,
    cap: int,
    threads: int = 1,
    firsts: np.ndarray | None = None,
) -> Packed:
    """The endings of live games. With `firsts`, those that follow one legal action in each."""
    firsts = np.full(len(states), NO_ACTION) if firsts is None else firsts
    counts, width = np.zeros((1 + len(states), 2), np.int64), features.width
    table, pieces = features.table, dict[int, list[np.ndarray]]()

    def pack_from(first: int, stop: int) -> int:
        works, rest = scratch_record(_WORK[states.dtype]), slice(first, stop)
        done = _pack_some(states[rest], firsts[rest], cap, table, width, works, counts[1:][rest])
        work, size, nodes = works[0], works[0]["size"], works[0]["nodes"]
        listed = as_bytes(work["endings"][:size]), work["codes"][: size * width]
        branches = work["parents"][:nodes], work["actions"][:nodes]
        pieces[first] = [each.copy() for each in (*listed, *branches)]
        return first + done

    def pack_part(part: slice) -> None:
        first = pack_from(part.start, part.stop)
        while first < part.stop:
            first = pack_from(first, part.stop)
        if counts[:, 0].sum() * features.size * 4 > MAX_BYTES:
            raise InputError(
                f"the endings of {len(states):,} games would take over {MAX_BYTES >> 30} GiB; ask "
                "about fewer games at a time, or with a lower cap"
            )

    for_chunks(pack_part, len(states), GAMES_A_CALL, threads)
    parts = zip(*(pieces[first] for first in sorted(pieces)), strict=True)
    endings, codes, *branches = (np.concatenate(p) if len(p) > 1 else p[0] for p in parts)
    starts, roots = counts.T.cumsum(axis=1).copy()
    codes = codes.reshape(-1, width)
    return Packed(endings.view(ENDING), codes, starts, Branches(*branches), roots)


@jit.vectorised
def _scale(codes: np.ndarray, scales: np.ndarray, out: np.ndarray) -> None:
    for index in range(len(codes)):
        row, scaled = codes[index], out[index]
        for place in range(len(scales)):
            scaled[unsigned(place)] = np.float32(row[unsigned(place)]) * scales[unsigned(place)]


def observations_of(codes: np.ndarray, features: EndingFeatures) -> np.ndarray:
    observations = np.empty((len(codes), features.size), np.float32)
    _scale(codes, features.scales, observations)
    return observations


@jit
def packed_line(packed: Packed, game: int, index: int, line: np.ndarray) -> int:
    """As `write_line`, for an ending of that game."""
    root, ending = packed.roots[game], packed.endings[index]
    own = Branches(packed.branches.parents[root:], packed.branches.actions[root:])
    return write_line(own, ending.node, ending.discard, line)


@jit
def _find_best(values: np.ndarray, starts: np.ndarray, best: np.ndarray) -> None:
    for game in range(len(best)):
        best[game] = starts[game] if starts[game] < starts[game + 1] else -1
        for index in range(starts[game] + 1, starts[game + 1]):
            if values[index] > values[best[game]]:
                best[game] = index


def best_endings(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each game the first of its best, or -1 if it has none. The values are float64."""
    _find_best(values, starts, best := np.empty(len(starts) - 1, np.int64))
    return best


@jit
def _play_lines(
    records: np.ndarray,
    log: np.ndarray,
    rows: np.ndarray,
    packed: Packed,
    chosen: np.ndarray,
    line: np.ndarray,
    goes_on: np.ndarray,
) -> None:
    for game, row in enumerate(rows):
        record = records[row]
        seat, length = record.game.to_move, packed_line(packed, game, chosen[game], line)
        for index in range(min(length, record.max_actions - record.length)):
            advance(records, log, row, line[index])
        goes_on[game] = is_live(record) and record.game.to_move == seat


def play_endings(
    games: GameArray, rows: np.ndarray, packed: Packed, chosen: np.ndarray
) -> np.ndarray:
    """Play the line to an ending in each of the rows. Tells in which the turn goes on."""
    line, goes_on = np.empty(MAX_LINE, np.int64), np.empty(len(rows), np.bool_)
    _play_lines(games.records, games.log, rows, packed, chosen, line, goes_on)
    return goes_on
