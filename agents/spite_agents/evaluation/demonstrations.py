"""An agent's decisions as arrays, for behaviour cloning and offline RL."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from spite_agents.built_in import GREEDY
from spite_agents.evaluation.habits import Chunk
from spite_agents.evaluation.match import Match
from spite_agents.evaluation.teaching import Teacher
from spite_agents.loading import AgentLike, OpponentsLike, load_sides
from spite_env import InputError, Rules
from spite_env.encodings import Observation, first_twin, parts_of
from spite_env.engine import DEMONSTRATION
from spite_env.inputs import MAX_BYTES, check_flag, warn
from spite_env.jit import jit
from spite_env.play import (
    Encoded,
    Encoder,
    EncodingLike,
    GameArray,
    RulesLike,
    derive_seed,
    find_encoding,
    resolve_seed,
    try_actions,
)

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


class Lessons(NamedTuple):
    """`Demonstrations` with a teacher's labels: the same five arrays, and two more.

    Attributes:
        observations: What the agent saw.
        masks: Which slots were legal, as bool.
        actions: The slot that the teacher chose.
        outcomes: How that game ended for the agent: +1, −1 or 0.
        games: That game's number, from 0.
        played: The slot that the agent chose, by which the game went on.
        scores: For each slot, the float32 that the teacher's `explain` gives it: a value, or a
            policy's probability. A slot that is illegal or ruled out has −∞ among values, and 0
            among probabilities. Unless scores were asked for, it has no columns.
    """

    observations: Observation
    masks: np.ndarray
    actions: np.ndarray
    outcomes: np.ndarray
    games: np.ndarray
    played: np.ndarray
    scores: np.ndarray


def demonstrations(
    agent: AgentLike,
    opponent: OpponentsLike = GREEDY,
    *,
    games: int = 1000,
    encoding: EncodingLike = "tensor",
    rules: RulesLike | None = None,
    seed: int | None = 0,
    trust_code: bool = False,
    teacher: AgentLike | None = None,
    scores: bool = False,
) -> Demonstrations | Lessons:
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
        teacher: Labels each of the agent's decisions with its own choice, as in DAgger, and
            never moves. By default the agent is its own teacher.
        scores: Keep the teacher's score for every move, for which it must have `explain`.

    Returns:
        `Demonstrations`, or with a `teacher` or `scores`, `Lessons`.

    Raises:
        InputError: As `evaluate` does, if the arrays would take over 8 GiB, and for scores
            from a teacher that cannot explain.

    Examples:
        >>> from spite_agents import demonstrations
        >>> shown = demonstrations("greedy", games=10)
        >>> shown.observations.shape == (len(shown.actions), 601)
        True
    """
    specs = [agent] if teacher is None else [agent, teacher]
    (player, *others), rival, rules = load_sides(specs, opponent, rules, trust_code=trust_code)
    encoder, labeller = find_encoding(encoding).for_rules(rules), (others or [player])[0]
    if check_flag("scores", scores) and not labeller.can_explain:
        raise InputError(f"{labeller.name} cannot explain its moves, and so has no scores to keep")
    labeller.check_table(rules)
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
        match.games * FEWEST_A_PAYOFF_CARD * rules.payoff_size // (rules.players - 1),
        encoder,
        scores,
    )
    chunks, counted = [], []
    for numbers in match.chunks():
        chunks.append(match.play(numbers))
        counted.append(_count_decisions(chunks[-1], rules))
        so_far = sum(int(each.sum()) for each in counted)
        _check_size(so_far * match.games // numbers.stop, encoder, scores)  # At this rate.
    counts = np.concatenate(counted)
    outcomes = np.concatenate([chunk.records["outcome"] for chunk in chunks]).astype(np.int64)
    if forfeited := sum(int(chunk.records["forfeited"].sum()) for chunk in chunks):
        warn(f"{forfeited:,} of these {match.games:,} games end where a language model forfeits")
    total = int(counts.sum())
    shown = Lessons(
        encoder.empty_observations(total),
        encoder.empty_masks(total).view(np.bool_),
        np.empty(total, np.int64),
        outcomes.repeat(counts),
        np.arange(match.games).repeat(counts),
        np.empty(total, np.int64),
        np.empty((total, encoder.slots * scores), np.float32),
    )
    starts = counts.cumsum() - counts
    for numbers, chunk in zip(match.chunks(), chunks, strict=True):
        if not (others or scores):
            _write_decisions(_replay(chunk, rules), encoder, starts[numbers], shown)
            continue
        labeller.seed(derive_seed(match.seed, DEMONSTRATION, numbers.start))
        tutor = Teacher(labeller, _dealt(chunk, rules, record=True), numbers, is_player=not others)
        steps = _replay(chunk, rules, tutor.games, labeller.is_sequential)
        _write_decisions(steps, encoder, starts[numbers], shown, tutor)
    return shown if others or scores else Demonstrations(*shown._replace(actions=shown.played)[:5])


Steps: TypeAlias = Iterator[tuple[GameArray, np.ndarray, np.ndarray]]


def _dealt(chunk: Chunk, rules: Rules, record: bool = False) -> GameArray:
    games = GameArray(len(chunk.records), rules=rules, record=record)
    return games.start(chunk.records["seed"], seats=chunk.records["seat"])


def _replay(
    chunk: Chunk, rules: Rules, games: GameArray | None = None, one_by_one: bool = False
) -> Steps:
    """Step the games side by side. Yields the rows where the agent is to move, and its actions."""
    lengths, games = chunk.records["length"].astype(np.int64), games or _dealt(chunk, rules)
    starts = lengths.cumsum() - lengths
    for group in games.all_rows[:, None] if one_by_one else [games.all_rows]:
        for step in range(lengths[group].max()):
            rows = group[lengths[group] > step]
            actions = chunk.actions[starts[rows] + step].astype(np.int64)
            is_own = games.records["game"]["to_move"][rows] == games.records["seat"][rows]
            if is_own.any():
                yield games, rows[is_own], actions[is_own]
            try_actions(games.records, games.log, rows, actions)


def _count_decisions(chunk: Chunk, rules: Rules) -> np.ndarray:
    counts = np.zeros(len(chunk.records), np.int64)
    for _, rows, _ in _replay(chunk, rules):
        counts[rows] += 1
    return counts


def _write_decisions(
    steps: Steps, encoder: Encoder, places: np.ndarray, out: Lessons, teacher: Teacher | None = None
) -> None:
    for games, rows, actions in steps:
        encoded, at = encoder.show(games, rows), places[rows]
        for whole, part in zip(
            parts_of(out.observations), parts_of(encoded.observations), strict=True
        ):
            whole[at] = part
        out.masks[at], out.played[at] = encoded.masks, _slots_of(games, rows, encoded, actions)
        if teacher:
            labels, scores = teacher.label(rows, actions, encoded if out.scores.size else None)
            out.actions[at], out.scores[at] = _slots_of(games, rows, encoded, labels), scores
        places[rows] += 1


def _slots_of(
    games: GameArray, rows: np.ndarray, shown: Encoded, actions: np.ndarray
) -> np.ndarray:
    if not shown.slots.size:
        return actions
    name_first_twins(games.records, rows, actions := actions.copy())
    return (shown.slots == actions[:, None]).argmax(axis=1)


def _check_size(decisions: int, encoder: Encoder, scores: bool) -> None:
    size = decisions * sum(part.nbytes for part in parts_of(encoder.empty_observations(1)))
    size += decisions * 4 * encoder.slots * scores
    if size > MAX_BYTES:
        raise InputError(
            f"these games' arrays would take about {size / 2**30:.1f} GiB, over the limit of "
            f"{MAX_BYTES >> 30}; ask for fewer games at a time, with a new seed for each lot"
        )


@jit
def name_first_twins(records: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> None:
    for index in range(len(rows)):
        actions[index] = first_twin(records[rows[index]].game, actions[index])
