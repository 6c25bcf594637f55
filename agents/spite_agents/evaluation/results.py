"""What an evaluation found."""

import functools
import importlib.metadata
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from spite_agents.evaluation.habits import Chunk, Replies
from spite_agents.evaluation.intervals import (
    Interval,
    share_interval,
)
from spite_agents.evaluation.replies import reply_figures
from spite_agents.evaluation.reports import evaluation_report
from spite_agents.evaluation.sheets import to_html
from spite_agents.evaluation.storage import SIDES, read_evaluation, write_evaluation
from spite_env import Episode, InputError, Rules
from spite_env.inputs import (
    ENVIRONMENT,
    PathLike,
    brief,
    check_integer,
    errors_in,
    is_sequence,
    read_json,
)
from spite_env.play import names_by_seat
from spite_env.render import printable

FORMAT_VERSION = 1
WIN, DRAW, LOSS = 1, 0, -1
TERMS = "opponent", "rules", "seed", "games", "max_actions"


def provenance() -> dict[str, Any]:
    """What every result starts with, so that it can be read and reproduced later."""
    release = importlib.metadata.version("spite-env")
    return {"version": FORMAT_VERSION, "environment": ENVIRONMENT, "release": release}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Evaluation:
    """An agent's games against its opponents. With p players, game g is deal g // p, seat g % p.

    A fingerprint tells which version of an agent played. A built-in agent's follows its versioned
    name. That of a model, a `.zip`, an export or `as_agent` follows its weights and encoding, the
    code of its network, and whether it samples. That of `module:name` follows its file, those of
    yours that it imports, and the weights and settings that it holds once it is made. That of a
    live function or object follows its bytecode, which differs between Pythons, and its weights and
    settings.

    Settings are the numbers, text and arrays in the attributes, closures and globals that its code
    names. What an evaluation is seen to change, such as a plan, a count or a cache, is read from
    then on as it stood before. A file that it first opens in play goes by its name alone. An
    attribute `fingerprint = "v1"` stands for its weights and settings.

    Attributes:
        version: That of the format of `to_dict` and `save`.
        environment: The name under which the deals and the rules are frozen.
        agent: The agent's name.
        opponent: The opponent's name. For separate ones, all their names, joined by ` + `.
        opponents: A name for each other seat, in the order in which they move after the agent.
        rules: The rules in force.
        seed: What chose the deals.
        max_actions: The length at which a game was truncated.
        fingerprints: The agent's and the opponents', or None in a file that does not record them.
        samples: For each of the two, whether it sampled, or None likewise.
        records: A structured array with each game's `seed`, `seat`, `outcome` (+1, 0, −1),
            `length`, `moved_first`, `truncated`, `stock_ran_dry` and `forfeited`, and the counts of
            habits under `agent` and `opponent`.
        prompt_version: The `text.VERSION` that language models were asked in, or None without them.

    Examples:
        >>> from spite_agents import Evaluation, evaluate
        >>> result = evaluate("greedy", "random", games=10)
        >>> result.save("evaluation.json")
        >>> Evaluation.load("evaluation.json") == result
        True
    """

    version: ClassVar[int] = FORMAT_VERSION
    environment: ClassVar[str] = ENVIRONMENT

    agent: str
    opponent: str
    opponents: tuple[str, ...]
    rules: Rules
    seed: int
    max_actions: int
    fingerprints: tuple[str | None, str | None] = (None, None)
    samples: tuple[bool | None, bool | None] = (None, None)
    _opponents_sample: tuple[bool, ...] = ()  # For each other seat.
    records: np.ndarray
    _actions: np.ndarray  # Of all the games, end to end.
    prompt_version: int | None = None
    _replies: Replies = field(default_factory=dict)

    @property
    def games(self) -> int:
        """How many were played."""
        return len(self.records)

    @property
    def wins(self) -> int:
        """How many games the agent won, those that an opponent forfeited included."""
        return int(self._ended(WIN).sum())

    @property
    def losses(self) -> int:
        """How many games the agent lost, its `forfeits` included."""
        return int(self._ended(LOSS).sum())

    @property
    def forfeits(self) -> int:
        """How many games the agent lost by its replies, as only a language model can."""
        return int(self.records["forfeited"][self._ended(LOSS)].sum())

    @property
    def draws(self) -> int:
        """How many games nobody won, the truncated included."""
        return int(self._ended(DRAW).sum())

    @property
    def truncated(self) -> int:
        """How many games were cut short at `max_actions`."""
        return int(self.records["truncated"].sum())

    @property
    def win_rate(self) -> float:
        """Wins over games."""
        return self.wins / self.games

    @property
    def equal_share(self) -> float:
        """What a player as strong as the opponents would win, of the decided games."""
        return 1 / self.rules.players

    @property
    def ci95(self) -> Interval:
        """The 95% interval of the win rate."""
        return share_interval(self._ended(WIN), self.rules.players)

    @property
    def loss_ci95(self) -> Interval:
        """The 95% interval of the share of losses."""
        return share_interval(self._ended(LOSS), self.rules.players)

    @property
    def draw_ci95(self) -> Interval:
        """The 95% interval of the share of draws."""
        return share_interval(self._ended(DRAW), self.rules.players)

    @property
    def decided_share(self) -> float | None:
        """Wins over wins and losses, or None if every game was drawn."""
        return _ratio(self.wins, self.wins + self.losses)

    @property
    def decided_ci95(self) -> Interval:
        """The 95% interval of `decided_share`."""
        return share_interval(self._ended(WIN), self.rules.players, ~self._ended(DRAW))

    @property
    def by_mover(self) -> dict[str, dict[str, int]]:
        """The `wins`, `losses` and `draws` when the agent moved `"first"`, and `"second"`.

        With more seats, `"second"` holds all the games in which it did not start.
        """
        first = self.records["moved_first"]
        outcomes = {"wins": WIN, "losses": LOSS, "draws": DRAW}
        return {
            mover: {name: int(self._ended(value)[games].sum()) for name, value in outcomes.items()}
            for mover, games in (("first", first), ("second", ~first))
        }

    @property
    def length(self) -> dict[str, float]:
        """Actions a game, all players counted: their `mean`, `median`, `p99` and `max`."""
        lengths = self.records["length"]
        median, p99, longest = np.percentile(lengths, [50, 99, 100]).tolist()
        return {"mean": float(lengths.mean()), "median": median, "p99": p99, "max": longest}

    @property
    def stock_ran_dry(self) -> float:
        """The share of games that reached a moment with nothing left to draw."""
        return float(self.records["stock_ran_dry"].mean())

    @property
    def habits(self) -> dict[str, dict[str, float | None]]:
        """How the `"agent"` and the `"opponent"` played. A habit that had no occasion is None.

        - `payoff_left` and `payoff_left_in_losses`: the mean payoff cards at the end of all games,
          and of those that this side lost.
        - `kings_per_payoff_card`: Kings built from the hand, the bonus pile or a discard pile, over
          cards played from the payoff pile.
        - `payoff_passed_up`: the share of discards made while a stack would take the payoff card.
        - `malice_passed_up`: the share made while a Malice play was legal.
        - `stack_left_ready`: the share that left a stack needing the rank of the next player's
          payoff card.

        Several opponents are counted together, and their payoff cards are the smallest pile's.
        """
        return {"agent": self._habits("agent", LOSS), "opponent": self._habits("opponent", WIN)}

    @property
    def replies(self) -> dict[str, dict[str, Any] | None]:
        """What the `"agent"` and the `"opponent"` wrote, or None where that is no language model.

        Each has its `calls`, from a cache or not; how many of those were `unreadable`, `illegal`
        or `cut_off`; its `forfeits`; and `calls_per_game`, `prompt_tokens_per_game` and
        `reply_tokens_per_game`. Tokens are None unless they were always counted. Each `episode`
        has the replies themselves.
        """
        seats = self.records["seat"]
        return {s: reply_figures(self._replies, seats, of_agent=s == "agent") for s in SIDES}

    def episode(self, game: int) -> Episode:
        """Give one of the games.

        Args:
            game: Its number, from 0.

        Returns:
            What can be saved and replayed.

        Raises:
            InputError: If there is no such game.
        """
        game = check_integer("game", game, 0, self.games - 1)
        record, end = self.records[game], self._ends[game]
        return Episode(
            rules=self.rules,
            seed=int(record["seed"]),
            actions=tuple(self._actions[end - record["length"] : end].tolist()),
            players=names_by_seat(self.agent, self.opponents, int(record["seat"])),
            replies=tuple(self._replies.get(game, ())),
        )

    def to_dict(self) -> dict[str, Any]:
        """Give everything but the records, as `spite eval --json` prints it.

        Returns:
            The figures under their names here, the format's `version`, and the package's `release`.
            `opponents` and `equal_share` are there with more than two players, and `forfeits`,
            `replies` and `prompt_version` where a language model played.
        """
        names = ["agent", "opponent", "rules", "seed", "max_actions", "games", "wins", "losses"]
        names += ["draws", "truncated", "win_rate", "ci95", "loss_ci95", "draw_ci95"]
        names += ["decided_share", "decided_ci95", "by_mover", "length", "stock_ran_dry", "habits"]
        names += ["opponents", "equal_share"] if self.rules.players > 2 else []
        names += ["forfeits", "replies", "prompt_version"] if self._replies else []
        fields = {name: getattr(self, name) for name in names}
        for name in "fingerprints", "samples":
            fields[name] = dict(zip(SIDES, getattr(self, name), strict=True))
        if self.opponent != self.opponents[0]:
            fields["samples"]["opponents"] = self._opponents_sample
        return provenance() | fields | {"rules": self.rules.to_dict()}

    def to_columns(self) -> dict[str, np.ndarray]:
        """Give the records as flat columns, for `pandas.DataFrame` or any other frame.

        Returns:
            An array for each name, such as `game`, `outcome` and `agent_payoff_left`.
        """
        columns = {"game": np.arange(self.games)}
        for name in self.records.dtype.names or ():
            column = self.records[name]
            parts = {f"{name}_{part}": column[part] for part in column.dtype.names or ()}
            columns |= parts or {name: column}
        return {name: column.copy() for name, column in columns.items()}

    def save(self, path: PathLike) -> None:
        """Write it as JSON, with all its games.

        The file holds the object of `to_dict` with two more lists: each game's `seeds`, as strings,
        and its `actions`, one byte each in base64. Where a language model played, a third has the
        `transcripts`: each game's `replies`, as in an episode.

        Args:
            path: A file, which is replaced whole or not at all.

        Raises:
            OSError: If it cannot be written.
        """
        write_evaluation(path, self.to_dict(), Chunk(self.records, self._actions, self._replies))

    @classmethod
    def load(cls, path: PathLike) -> "Evaluation":
        """Read a file, and check it by playing every game again.

        Args:
            path: What `save` wrote.

        Returns:
            The evaluation.

        Raises:
            InputError: If the file cannot be read. A damaged one is refused with the game and the
                reason.
        """
        content = read_json(path, is_limited=False)
        with errors_in(path):
            return cls(**read_evaluation(content))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Evaluation)
            and all(getattr(self, name) == getattr(other, name) for name in ("agent", *TERMS))
            and np.array_equal(self.records, other.records)
            and np.array_equal(self._actions, other._actions)
            and self._replies == other._replies
        )

    def __repr__(self) -> str:
        low, high = self.ci95
        wins, losses = (by_forfeit(self, outcome) for outcome in (WIN, LOSS))
        return printable(
            f"<{self.agent} against {self.opponent}: {self.wins} wins{wins}, "
            f"{self.losses} losses{losses}, "
            f"{self.draws} draws; win rate {self.win_rate:.1%} ({low:.1%} to {high:.1%})>"
        )

    def _repr_html_(self) -> str:
        return to_html(evaluation_report(self.to_dict()))

    @functools.cached_property
    def _ends(self) -> np.ndarray:
        return self.records["length"].cumsum(dtype=np.int64)

    def _ended(self, outcome: int) -> np.ndarray:
        return self.records["outcome"] == outcome

    def _habits(self, side: str, defeat: int) -> dict[str, float | None]:
        counts, lost = self.records[side], self._ended(defeat)
        total = {name: counts[name].sum(dtype=np.int64) for name in counts.dtype.names or ()}
        turns_with_malice = total["turns"] if self.rules.malice_plays else 0
        return {
            "payoff_left": _ratio(total["payoff_left"], self.games),
            "payoff_left_in_losses": _ratio(counts["payoff_left"][lost].sum(), lost.sum()),
            "kings_per_payoff_card": _ratio(total["kings_spent"], total["payoff_played"]),
            "payoff_passed_up": _ratio(total["payoff_passed_up"], total["turns"]),
            "malice_passed_up": _ratio(total["malice_passed_up"], turns_with_malice),
            "stack_left_ready": _ratio(total["stack_left_ready"], total["turns"]),
        }


def by_forfeit(result: Evaluation, outcome: int) -> str:
    """What follows a count of wins or of losses, if some were not at the table."""
    count = result.records["forfeited"][result.records["outcome"] == outcome].sum()
    return f" ({count:,} by forfeit)" if count else ""


def check_evaluations(results: Any) -> list[Evaluation]:
    if not is_sequence(results) or not len(results):
        raise InputError(f"expected a list of results of evaluate(), not {brief(results)}")
    for result in results:
        if not isinstance(result, Evaluation):
            raise InputError(f"expected a result of evaluate(), not {brief(result)}")
    return list(results)


def _ratio(part: Any, whole: Any) -> float | None:
    return float(part / whole) if whole else None
