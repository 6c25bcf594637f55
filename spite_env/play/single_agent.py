"""One learner against an opponent, in each of many games: seats, replies and redeals.

The Gymnasium, vector and SB3 environments are adapters over this.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict
from weakref import WeakValueDictionary

import numpy as np

from spite_env.encodings.observations import Observation, parts_of, pick
from spite_env.encodings.tensor import write_tensor
from spite_env.engine.actions import NUM_ACTIONS
from spite_env.engine.generator import AGENT
from spite_env.engine.state import unsigned
from spite_env.errors import InputError, PlayError, warn
from spite_env.inputs.checks import check_choice, check_keys
from spite_env.jit import compile_together, jit
from spite_env.notation.positions import Position
from spite_env.play.adapters import Opponent, adapt
from spite_env.play.agent import Agent
from spite_env.play.array import FLOAT32, INT8, GameArray
from spite_env.play.array_kernels import (
    NO_ROW,
    RANDOM_SEAT,
    Record,
    act_or_forfeit,
    deal_rows,
    fetch_ahead,
    is_live,
    is_terminated,
    is_truncated,
    mark_paid,
    reward_due,
    seat_learners,
    write_outcomes,
)
from spite_env.play.compiled import Greedy
from spite_env.play.encoder_kernels import LEARNER, write_action_mask
from spite_env.play.encoders import Encoded, find_encoding, full_states
from spite_env.play.encoding import EncodingLike
from spite_env.play.game import Episode, episode_of, require_unfinished
from spite_env.play.guard import cut_short
from spite_env.play.lineup import as_one_opponent, is_lineup, members_of, names_by_seat
from spite_env.play.seeds import derive_seed, resolve_seed
from spite_env.play.turns import play_greedily
from spite_env.switches import Rules, RulesLike

FORFEIT_ADVICE = (
    "Choose among info['action_mask'] or env.unwrapped.action_masks(). With MaskablePPO, use "
    "MaskableEvalCallback in place of EvalCallback, and give predict() its action_masks. For a "
    "learner that knows no masks, wrap the environment in spite_env.ReplaceIllegalActions."
)
# By the id of a user's agent with a generator of its own: the games that seeded it last.
_seeded_by: "WeakValueDictionary[int, SingleAgentGames]" = WeakValueDictionary()


Opponents: TypeAlias = Opponent | Sequence[Opponent]  # For all the other seats, or for each.


class EnvOptions(TypedDict, total=False):
    """The keywords of every environment that has an opponent."""

    rules: RulesLike
    opponent: Opponents
    seat: int | Literal["random"]
    max_actions: int
    draw_reward: float
    progress_reward: float
    illegal_action: Literal["forfeit", "raise"]
    encoding: EncodingLike


def refuse_setting(name: str, *others: str) -> None:
    """For a batch's `set_attr`, which would take a new setting and not heed it."""
    if name in (*EnvOptions.__annotations__, *others):
        raise InputError(f"{name} cannot be set: call set_opponent, or make a new batch")


class TimeStep(NamedTuple):
    observations: Observation
    masks: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


class SingleAgentGames:
    def __init__(
        self, size: int, options: EnvOptions, *, record: bool = False, threads: int = 1
    ) -> None:
        check_keys("the environment's keywords", options, EnvOptions.__annotations__)
        rules = Rules.parse(options.get("rules", "standard"))
        # With a draw worth 0, learners find out how to force one, and never learn to win.
        settings: dict[str, Any] = {"draw_reward": loss_reward(rules), **options}
        seat = check_choice(
            "seat", settings.pop("seat", "random"), [*range(rules.players), "random"]
        )
        self._seat = RANDOM_SEAT if seat == "random" else seat
        self._opponent = _seated(settings.pop("opponent", "greedy"), rules)
        self.encoder = find_encoding(settings.pop("encoding", "tensor")).for_rules(rules)
        self.games = GameArray(size, record=record, threads=threads, **settings)
        if self._opponent.needs_history:
            self.games.keep_log()
        self.slots = self.encoder.empty_slots(size)  # As they were last shown.
        self._former_opponents: list[tuple[Agent, np.ndarray]] = []  # With the rows still theirs.
        self._scratch = np.empty(size, np.int64)
        self._is_seeded = self._has_warned_of_opponent = False
        self._seeded: list[Agent] = []  # The opponents that have a user's generator.

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The arrays may come back read-only.
        former = [(old, rows.copy()) for old, rows in state["_former_opponents"]]
        arrays = {name: state[name].copy() for name in ("_scratch", "slots")}
        self.__dict__.update(state, **arrays, _former_opponents=former)

    def set_opponent(self, agent: Opponents) -> None:
        """Each row meets the new opponent from its next deal on."""
        opponent = _seated(agent, self.games.rules)
        with self.games.guard.lock:
            rows = np.ones(len(self.games), np.bool_)
            for _, taken in self._former_opponents:
                rows &= ~taken
            self._former_opponents.append((self._opponent, rows))
            self._opponent = opponent
            if opponent.needs_history:
                self.games.keep_log()
            self._seed_opponent()

    def reset(self, rows: np.ndarray, seeds: list[int | None], position: Position | None) -> None:
        """Start new games. `seeds` has an entry for every row; None continues the row's stream."""
        games = self.games
        if len(rows) < len(games):
            self.require_started()
        require_unfinished(position, games.rules)
        seeded = [row for row in rows.tolist() if seeds[row] is not None or not self._is_seeded]
        if not seeded:
            self._refuse_if_shared()
        games.begin_reset(rows)
        if seeded:
            games.seed(np.array(seeded), [resolve_seed(seeds[row]) for row in seeded])
            self._seed_opponent()
        self._is_seeded = True
        if position is None:
            self.redeal(rows)
        else:
            self._start_from(rows, position)

    def redeal(self, rows: np.ndarray) -> None:
        """Deal until each row has a live game: the opponent can win before the learner moves."""
        while len(rows):
            self.games.deal(rows)
            rows = self._open(rows, self._seat)

    def step(self, rows: np.ndarray, chosen: np.ndarray) -> bool:
        """Play those rows that are live, and the replies. Tells whether any row forfeited."""
        games, encoder, actions = self.games, self.encoder, chosen
        if not self._is_seeded:
            self.require_started()
        if games.guard.needs_reset:
            raise cut_short()
        if self._seeded:
            self._refuse_if_shared()
        is_plain = len(chosen) == 1 and 0 <= chosen.item() < NUM_ACTIONS
        if games.raises or encoder.has_own_slots or not is_plain:
            actions = encoder.checked_actions(games, rows, self.slots, chosen)
        if games.log_may_grow:
            games.make_room()
        replies, forfeited = move_learners(games.records, games.log, rows, actions, self._scratch)
        if replies:
            self._reply(self._scratch[:replies])
        if forfeited != NO_ROW:
            encoder.warn_of_forfeit(games, forfeited, chosen[forfeited], FORFEIT_ADVICE)
        return forfeited != NO_ROW

    def empty_time_step(self) -> TimeStep:
        size, encoder = len(self.games), self.encoder
        flags = np.empty(size, np.bool_), np.empty(size, np.bool_)
        return TimeStep(
            encoder.empty_observations(size), encoder.empty_masks(size), np.empty(size), *flags
        )

    def time_step(self, out: TimeStep | None = None) -> TimeStep:
        """Every row as its learner sees it, with the reward earned since the last time."""
        out = out or self.empty_time_step()
        self.show(out.observations, out.masks)
        pay_learners(self.games.records, out.rewards, out.terminated, out.truncated)
        return out

    def show(self, observations: Observation, masks: np.ndarray) -> None:
        """Write every row as its learner sees it. The masks are int8."""
        encoded = Encoded(observations, masks, self.slots)
        self.encoder.show(self.games, self.games.all_rows, LEARNER, encoded)

    def actions(self, chosen: np.ndarray) -> np.ndarray:
        """The action in one slot of each row, as the rows were last shown."""
        return self.encoder.read_slots(self.slots, chosen)

    def fork(self, rows: np.ndarray, opponent: Agent) -> "SingleAgentGames":
        """Copies of some rows, which go on against this opponent."""
        fork = object.__new__(SingleAgentGames)
        vars(fork).update(vars(self), games=self.games.take(rows), slots=self.slots[rows])
        fork._opponent, fork._former_opponents, fork._seeded = opponent, [], []
        fork._scratch = np.empty(len(rows), np.int64)
        return fork

    def compile_for_one(self) -> None:
        """The large kernels of a lone game. The one that leaves LLVM the most to do comes first."""
        if self._is_seeded:
            return
        games, rows = self.games, self.games.all_rows
        calls: list[tuple[Any, ...]] = []
        if isinstance(self._opponent, Greedy):
            calls.append((play_greedily, games.records, games.log, rows, 0, rows, True))
        calls.append((move_learners, games.records, games.log, rows, rows, self._scratch))
        if not self.encoder.has_own_slots:
            calls.append((time_step_of_one, games.records, np.empty(0, FLOAT32), np.empty(0, INT8)))
        compile_together(*calls, (deal_rows, games.records, rows))

    def time_step_of_one(self) -> tuple[Observation, np.ndarray, float, bool, bool]:
        """`time_step` for a lone game. For the tensor it takes half the time."""
        if self.encoder.has_own_slots:
            observations, masks, *outcome = self.time_step()
            reward, terminated, truncated = (column.item() for column in outcome)
            return pick(observations, 0), masks[0], reward, terminated, truncated
        observation, mask = np.empty(self.games.tensor_size, FLOAT32), np.empty(NUM_ACTIONS, INT8)
        reward, terminated, truncated = time_step_of_one(self.games.records, observation, mask)
        return observation, mask, reward, terminated, truncated

    def restart(self, rows: np.ndarray, out: TimeStep) -> None:
        """Redeal ended rows, and show the new games in `out`. Its rewards and flags stay."""
        self.redeal(rows)
        encoded = self.encoder.show(self.games, rows, LEARNER)
        out.masks[rows], self.slots[rows] = encoded.masks, encoded.slots
        for old, new in zip(
            parts_of(out.observations), parts_of(encoded.observations), strict=True
        ):
            old[rows] = new

    def masks(self) -> np.ndarray:
        self.require_started()
        games, masks = self.games, self.encoder.empty_masks(len(self.games))
        with games.guard.lock:
            if games.guard.needs_reset or games.guard.is_changing:
                raise cut_short()
            self.encoder.write_masks(games, games.all_rows, LEARNER, self.slots, masks)
        return masks.view(np.bool_)

    def states(self) -> np.ndarray:
        self.require_started()
        return full_states(self.games, LEARNER)

    def outcomes(self) -> np.ndarray:
        """+1 where the learner has won, -1 where it has lost, else 0."""
        outcomes = np.empty(len(self.games), np.int64)
        write_outcomes(self.games.records, outcomes)
        return outcomes

    def forfeits(self) -> np.ndarray:
        """Where the learner has forfeited."""
        return self.games.records["forfeiter"] == self.games.records["seat"]

    def seat(self, row: int) -> int:
        return int(self.games.records["seat"][row])

    def episode(self, row: int) -> Episode:
        self.require_started()
        opponent = next((old for old, rows in self._former_opponents if rows[row]), self._opponent)
        names = [each.name for each in members_of(opponent, self.games.rules)]
        return episode_of(self.games, row, names_by_seat("learner", names, self.seat(row)))

    def require_started(self) -> None:
        if not self._is_seeded:
            raise InputError("no game has started: call reset() first")

    def _seed_opponent(self) -> None:
        self._opponent.seed(derive_seed(int(self.games.records["row_seed"][0]), AGENT))
        members = members_of(self._opponent, self.games.rules)
        self._seeded = [each for each in members if each.seeded_object is not None]
        _seeded_by.update({id(each.seeded_object): self for each in self._seeded})

    def _refuse_if_shared(self) -> None:
        for each in self._seeded:
            if _seeded_by.get(id(each.seeded_object), self) is not self:
                raise InputError(
                    f"another environment has seeded the opponent {each.name} since this one did, "
                    "so each would change the other's games. Make each environment with an agent "
                    "of its own, or use a batch: gym.make_vec in its default mode, or "
                    "make_sb3_vec_env"
                )

    def _start_from(self, rows: np.ndarray, position: Position) -> None:
        for row in rows.tolist():
            self.games.lay_out(row, position)
        movers = self.games.records["game"]["to_move"][rows]  # The position's may have been passed.
        seat = int(movers.max(initial=0)) if self._seat == RANDOM_SEAT else self._seat
        if len(self._open(rows, seat)):
            raise PlayError("bad position: the game is over before the learner's first move")

    def _open(self, rows: np.ndarray, seat: Any) -> np.ndarray:
        """Seat the learners and play up to their first move. Gives the rows that end before it."""
        if self._former_opponents:
            for _, taken in self._former_opponents:
                taken[rows] = False
            self._former_opponents = [
                (old, taken) for old, taken in self._former_opponents if taken.any()
            ]
        seat_learners(self.games.records, rows, seat)
        self._reply(self.games.rows_to_move(rows, learner=False))
        ended = np.empty_like(rows)
        return ended[: start_rewards(self.games.records, rows, ended)]

    def _reply(self, rows: np.ndarray) -> None:
        for old, taken in self._former_opponents:
            old.reply(self.games, rows[taken[rows]])
            rows = rows[~taken[rows]]
        self._opponent.reply(self.games, rows)
        if self.games.replies and not self._has_warned_of_opponent:
            self._warn_of_forfeit(rows)

    def _warn_of_forfeit(self, rows: np.ndarray) -> None:
        for row in rows.tolist():
            if (replies := self.games.replies.get(row)) and replies[-1].forfeits:
                self._has_warned_of_opponent = True
                warn(
                    f"a language model of {self._opponent.name} has forfeited a game, which the "
                    f"learner wins: {replies[-1].problem}"
                )
                return


def loss_reward(rules: Rules) -> float:
    return -1 / (rules.players - 1)


def _seated(opponents: Any, rules: Rules) -> Agent:
    is_list = is_lineup(opponents)
    opponent = as_one_opponent(list(map(adapt, opponents)), rules) if is_list else adapt(opponents)
    opponent.check_table(rules)
    return opponent


_Outcome = tuple[float, bool, bool]  # The reward, terminated and truncated.


@jit
def start_rewards(records: np.ndarray, rows: np.ndarray, ended: np.ndarray) -> int:
    """Start the learner's rewards from here. Lists the rows that are already over."""
    found = 0
    for row in rows:
        mark_paid(records[row])
        ended[found] = row
        found += not is_live(records[row])
    return found


@jit
def move_learners(
    records: np.ndarray, log: np.ndarray, rows: np.ndarray, actions: np.ndarray, replies: np.ndarray
) -> tuple[int, int]:
    """Play the live rows, and list those that need a reply. Tells how many, and a forfeit's row."""
    found, forfeited = 0, NO_ROW
    for row in rows:
        record = records[unsigned(row)]
        fetch_ahead(records, row)
        if is_live(record) and act_or_forfeit(records, log, row, actions[unsigned(row)]):
            forfeited = row
        replies[found] = row
        found += is_live(record) & (record.game.to_move != record.seat)
    return found, forfeited


@jit.small
def _pay(record: Record) -> _Outcome:
    reward = reward_due(record, record.seat)
    mark_paid(record)
    return reward, is_terminated(record), is_truncated(record)


@jit
def pay_learners(
    records: np.ndarray, rewards: np.ndarray, terminated: np.ndarray, truncated: np.ndarray
) -> None:
    for row in range(len(records)):
        rewards[row], terminated[row], truncated[row] = _pay(records[row])


@jit
def time_step_of_one(records: np.ndarray, observation: np.ndarray, mask: np.ndarray) -> _Outcome:
    write_tensor(records[0].game, records[0].seat, observation)
    write_action_mask(records[0], LEARNER, mask)
    return _pay(records[0])
