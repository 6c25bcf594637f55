"""An annotated game, as the records that the terminal, JSON and the page all draw."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from spite_agents.analysis.judge import regret
from spite_agents.analysis.replay.chance import WHERE_FITTED, is_fitted
from spite_agents.analysis.replay.page import replay_page
from spite_agents.evaluation.intervals import Interval
from spite_agents.evaluation.results import provenance
from spite_env import Episode
from spite_env.inputs import PathLike, write_atomically
from spite_env.play import Explanation, episode_content, excerpt, winner_of
from spite_env.render import against, in_notebook, printable

LEFT_OUT = (
    f"Chances, luck and the costs of mistakes are left out: {WHERE_FITTED}. Without it no mistake "
    "is confirmed, and the judge's moves and values are only its opinion."
)


@dataclass(frozen=True, kw_only=True)
class Note:
    """One move. Every figure is a chance of winning, or a change in it, for the one who moved.

    Those are None where the replay has `left_out` the chances, and no verdict is then `mistake`.

    Attributes:
        step: How many actions came before it.
        seat: Who moved.
        action: What was played.
        move: That action in words.
        new_cards: Those that were drawn or turned up just before it.
        luck: What those cards added.
        chance: With those cards known, before the move.
        play: What the move added, before anything that it revealed.
        verdict: `agreed`; `opinion`, if the judge prefers another move; or `mistake`, if rollouts
            confirm that too.
        judge_action: What the judge would have played.
        judge_move: That action in words.
        judge_scores: The judge's value of each action.
        kind: The kind of mistake, unless the judge agreed.
        cost: For a mistake, the chance that it lost.
        cost_ci95: The 95% interval of that cost.
        cost_in_cards: For a mistake, the payoff cards of final lead that it lost.
        agent_action: Where an agent was asked, what it would have played.
        agent_scores: That agent's scores.
    """

    step: int
    seat: int
    action: int
    move: str
    new_cards: tuple[str, ...]
    luck: float | None = None
    chance: float | None = None
    play: float | None = None
    verdict: Literal["agreed", "opinion", "mistake"]
    judge_action: int
    judge_move: str
    judge_scores: Explanation
    kind: str | None = None
    cost: float | None = None
    cost_ci95: Interval | None = None
    cost_in_cards: float | None = None
    agent_action: int | None = None
    agent_scores: Explanation | None = None

    @property
    def regret(self) -> float:
        """By how much `judge_scores` put the judge's move above this one: an opinion, not a cost.

        It is infinite for a move that the judge rules out.
        """
        return regret(self.judge_scores, self.action, self.judge_action)


@dataclass(frozen=True, kw_only=True)
class Turn:
    """One turn. For the one whose turn it is, `chance_before + luck + play` is `chance_after`.

    All four are None where the replay has `left_out` the chances.

    Attributes:
        step: That of its first move.
        seat: Whose turn it is.
        chance_before: The chance of winning as it begins, before the draw.
        luck: What the cards added.
        play: What the moves added.
        chance_after: The chance of winning as it ends.
    """

    step: int
    seat: int
    chance_before: float | None = None
    luck: float | None = None
    play: float | None = None
    chance_after: float | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Replay:
    """The turns of an episode that were looked at, and a note on each of their moves.

    A notebook shows it as a page that steps through the game.

    Attributes:
        episode: The whole game.
        judge: The judge's name.
        agent: The name of the agent whose opinion was added, if any.
        steps: The steps that it covers.
        turns: The figures of each turn among those.
        moves: A note for each of those steps.
        final_chances: Each seat's chance of winning after the last of them, unless `left_out`.
    """

    episode: Episode
    judge: str
    agent: str | None
    steps: range
    turns: tuple[Turn, ...]
    moves: tuple[Note, ...]
    final_chances: tuple[float, float] | None

    @property
    def left_out(self) -> str | None:
        """Which figures are None at this table, and why. None if it has them all."""
        return None if is_fitted(self.episode.rules) else LEFT_OUT

    @property
    def mistakes(self) -> tuple[Note, ...]:
        """The moves whose verdict is `mistake`, costliest first."""
        found = (note for note in self.moves if note.verdict == "mistake")
        return tuple(sorted(found, key=lambda note: -(note.cost or 0)))

    @property
    def totals(self) -> list[dict[str, Any]]:
        """By seat, over `steps` only: its `luck` and `play`, its `mistakes` and their `cost`.

        All four are None where the chances are `left_out`.
        """
        totals, seats = [], range(self.episode.rules.players)
        if self.left_out:
            return [dict.fromkeys(["luck", "play", "mistakes", "cost"]) for _ in seats]
        for seat in seats:
            turns = [turn for turn in self.turns if turn.seat == seat]
            costs = [note.cost or 0 for note in self.mistakes if note.seat == seat]
            luck, play = (sum(getattr(turn, part) for turn in turns) for part in ("luck", "play"))
            totals.append({"luck": luck, "play": play, "mistakes": len(costs), "cost": sum(costs)})
        return totals

    def to_dict(self) -> dict[str, Any]:
        """Give it as `spite replay --json` prints it.

        Returns:
            The records under their names here. The range of steps is `covers`: from `start` up to
            but not including `stop`, and whether that is the `whole_game`. `left_out` is there
            only if something is.
        """
        return provenance() | {
            "episode": episode_content(self.episode),
            "winner": winner_of(self.episode),
            "judge": self.judge,
            "agent": self.agent,
            "covers": {
                "start": self.steps.start,
                "stop": self.steps.stop,
                "whole_game": excerpt(self.episode, self.steps) is None,
            },
            **({"left_out": self.left_out} if self.left_out else {}),
            "final_chances": self.final_chances,
            "totals": self.totals,
            "turns": list(map(asdict, self.turns)),
            "moves": list(map(asdict, self.moves)),
        }

    def save_html(self, path: PathLike) -> None:
        """Write the page, which needs no server and no network.

        Args:
            path: A file, which is replaced whole or not at all.

        Raises:
            OSError: If it cannot be written.
        """
        write_atomically(path, replay_page(self.episode, self.to_dict()))

    def _repr_html_(self) -> str:
        return in_notebook(replay_page(self.episode, self.to_dict()), repr(self))

    def __repr__(self) -> str:
        players = printable(against(self.episode.players))
        counts = " and ".join(str(side["mistakes"]) for side in self.totals)
        subject = ", ".join(filter(None, [players, excerpt(self.episode, self.steps)]))
        found = "no chances at this table" if self.left_out else f"{counts} mistakes"
        return f"<Replay of {subject}: {len(self.turns)} turns, {found}>"
