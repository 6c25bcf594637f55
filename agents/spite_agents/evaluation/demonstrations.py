"""An agent's decisions as arrays, for behaviour cloning and offline RL."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spite_agents.built_in import GREEDY
from spite_agents.evaluation.habits import Chunk
from spite_agents.evaluation.match import Match
from spite_agents.loading import AgentLike, OpponentsLike, load_sides
from spite_env import InputError, Rules
from spite_env.encodings import Observation, first_twin, parts_of
from spite_env.engine import DEMONSTRATION
from spite_env.jit import jit
from spite_env.play import (
    Encoder,
    EncodingLike,
    GameArray,
    RulesLike,
    find_encoding,
    resolve_seed,
    try_actions,
)

MAX_BYTES = 8 << 30
FEWEST_A_PAYOFF_CARD = 2  # Decisions in a game, on average. Real agents make about twice as many.


class Demonstrations(NamedTuple):
    """A row for each of an agent's decisions, game after game and in the order of play.

    Attributes:
        observations: What it saw, in the encoding that was asked for.
        masks: Which slots were legal, as bool.
        actions: The slot that it chose.
        outcomes: How that game ended for it: +1, −1 or 0.
        games: That game's number, from 0.
    """

    observations: Observation
    masks: np.ndarray
    actions: np.ndarray
    outcomes: np.ndarray
    games: np.ndarray


def demonstrations(
    agent: AgentLike,
    opponent: OpponentsLike = GREEDY,
    *,
    games: int = 1000,
    encoding: EncodingLike = "tensor",
    rules: RulesLike | None = None,
    seed: int | None = 0,
    trust_code: bool = False,
) -> Demonstrations:
    """Record what an agent sees and chooses, for behaviour cloning and offline RL.

    Every game has a deal of its own, which `evaluate` never uses, and the agent changes seats from
    game to game. A game that ends before the agent's first turn has no rows.

    Args:
        agent: Whatever `load_agent` takes.
        opponent: As for `evaluate`.
        games: How many to play.
        encoding: That of the arrays, whatever the agent's own.
        rules: A preset, with any switches. By default the first trained agent's, else `standard`.
        seed: Chooses the deals, and seeds the agents.
        trust_code: Let code run that is stored in a run folder or a `.zip`.

    Returns:
        The arrays.

    Raises:
        InputError: As `evaluate` does, and if the observations would take over 8 GiB.

    Examples:
        >>> from spite_agents import demonstrations
        >>> shown = demonstrations("greedy", games=10)
        >>> shown.observations.shape == (len(shown.actions), 601)
        True
    """
    (player,), rival, rules = load_sides([agent], opponent, rules, trust_code=trust_code)
    encoder = find_encoding(encoding).for_rules(rules)
    match = Match(
        player=player,
        opponent=rival,
        rules=rules,
        games=games,
        seed=resolve_seed(seed),
        stream=DEMONSTRATION,
        repeats_deals=False,
    )
    _check_size(
        match.games * FEWEST_A_PAYOFF_CARD * rules.payoff_size // (rules.players - 1), encoder
    )
    chunks, counted = [], []
    for numbers in match.chunks():
        chunks.append(match.play(numbers))
        counted.append(_count_decisions(chunks[-1], rules))
        so_far = sum(int(each.sum()) for each in counted)
        _check_size(so_far * match.games // numbers.stop, encoder)  # At this rate.
    counts = np.concatenate(counted)
    outcomes = np.concatenate([chunk.records["outcome"] for chunk in chunks]).astype(np.int64)
    total = int(counts.sum())
    shown = Demonstrations(
        encoder.empty_observations(total),
        encoder.empty_masks(total).view(np.bool_),
        np.empty(total, np.int64),
        outcomes.repeat(counts),
        np.arange(match.games).repeat(counts),
    )
    starts = counts.cumsum() - counts
    for numbers, chunk in zip(match.chunks(), chunks, strict=True):
        _write_decisions(chunk, rules, encoder, starts[numbers], shown)
    return shown


def _replay(chunk: Chunk, rules: Rules) -> Iterator[tuple[GameArray, np.ndarray, np.ndarray]]:
    """Step the games side by side. Yields the rows where the agent is to move, and its actions."""
    lengths, seats = chunk.records["length"].astype(np.int64), chunk.records["seat"]
    games = GameArray(len(lengths), rules=rules).start(chunk.records["seed"], seats=seats)
    starts = lengths.cumsum() - lengths
    for step in range(lengths.max()):
        rows = np.flatnonzero(lengths > step)
        actions = chunk.actions[starts[rows] + step].astype(np.int64)
        is_own = games.records["game"]["to_move"][rows] == seats[rows]
        yield games, rows[is_own], actions[is_own]
        try_actions(games.records, games.log, rows, actions)


def _count_decisions(chunk: Chunk, rules: Rules) -> np.ndarray:
    counts = np.zeros(len(chunk.records), np.int64)
    for _, rows, _ in _replay(chunk, rules):
        counts[rows] += 1
    return counts


def _write_decisions(
    chunk: Chunk, rules: Rules, encoder: Encoder, places: np.ndarray, out: Demonstrations
) -> None:
    for games, rows, actions in _replay(chunk, rules):
        (observations, masks, slots), at = encoder.show(games, rows), places[rows]
        for whole, part in zip(parts_of(out.observations), parts_of(observations), strict=True):
            whole[at] = part
        if encoder.has_own_slots:
            name_first_twins(games.records, rows, actions)
            actions = (slots == actions[:, None]).argmax(axis=1)
        out.masks[at], out.actions[at] = masks, actions
        places[rows] += 1


def _check_size(decisions: int, encoder: Encoder) -> None:
    size = decisions * sum(part.nbytes for part in parts_of(encoder.empty_observations(1)))
    if size > MAX_BYTES:
        raise InputError(
            f"these games' observations would take about {size / 2**30:.1f} GiB, over the limit of "
            f"{MAX_BYTES >> 30}; ask for fewer games at a time, with a new seed for each lot"
        )


@jit
def name_first_twins(records: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> None:
    for index in range(len(rows)):
        actions[index] = first_twin(records[rows[index]].game, actions[index])
