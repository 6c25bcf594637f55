"""An annotated game, as the records that the terminal, JSON and the page all draw."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from spite_agents.analysis.replay.page import replay_page
from spite_agents.evaluation.intervals import Interval
from spite_agents.evaluation.results import provenance
from spite_env import Episode
from spite_env.inputs import PathLike, write_atomically
from spite_env.play import Explanation, episode_content, excerpt
from spite_env.render import in_notebook, printable


@dataclass(frozen=True, kw_only=True)
class Note:
    """One move. Every figure is a chance of winning, or a change in it, for the one who moved."""

    step: int
    seat: int
    action: int
    move: str
    new_cards: tuple[str, ...]  # Drawn or turned up just before it.
    luck: float  # What those did.
    chance: float  # With those known, before the move.
    play: float  # What the move did, before anything that it revealed.
    verdict: Literal["agreed", "opinion", "mistake"]
    judge_action: int
    judge_move: str
    judge_scores: Explanation
    kind: str | None = None  # Unless the judge agreed.
    cost: float | None = None  # This and the next two: only for a mistake.
    cost_ci95: Interval | None = None
    cost_in_cards: float | None = None
    agent_action: int | None = None  # This and the next: only where an agent was asked.
    agent_scores: Explanation | None = None


@dataclass(frozen=True, kw_only=True)
class Turn:
    """For the one whose turn it is, `chance_before + luck + play` is `chance_after`."""

    step: int
    seat: int
    chance_before: float
    luck: float
    play: float
    chance_after: float


@dataclass(frozen=True, kw_only=True, repr=False)
class Replay:
    """The turns of an episode that were looked at, and a note on each of their moves."""

    episode: Episode
    judge: str
    agent: str | None
    steps: range
    turns: tuple[Turn, ...]
    moves: tuple[Note, ...]
    final_chances: tuple[float, float]  # By seat, after the last of the moves.

    @property
    def mistakes(self) -> tuple[Note, ...]:
        """Costliest first."""
        found = (note for note in self.moves if note.verdict == "mistake")
        return tuple(sorted(found, key=lambda note: -(note.cost or 0)))

    @property
    def totals(self) -> list[dict[str, float]]:
        """By seat, over `steps` only: its `luck` and `play`, its `mistakes` and their `cost`."""
        totals = []
        for seat in 0, 1:
            turns = [turn for turn in self.turns if turn.seat == seat]
            costs = [note.cost or 0 for note in self.mistakes if note.seat == seat]
            luck, play = (sum(getattr(turn, part) for turn in turns) for part in ("luck", "play"))
            totals.append({"luck": luck, "play": play, "mistakes": len(costs), "cost": sum(costs)})
        return totals

    def to_dict(self) -> dict[str, Any]:
        return provenance() | {
            "episode": episode_content(self.episode),
            "winner": self.episode.game().winner,
            "judge": self.judge,
            "agent": self.agent,
            "covers": {
                "start": self.steps.start,
                "stop": self.steps.stop,
                "whole_game": excerpt(self.episode, self.steps) is None,
            },
            "final_chances": self.final_chances,
            "totals": self.totals,
            "turns": list(map(asdict, self.turns)),
            "moves": list(map(asdict, self.moves)),
        }

    def save_html(self, path: PathLike) -> None:
        write_atomically(path, replay_page(self.episode, self.to_dict()))

    def _repr_html_(self) -> str:
        return in_notebook(replay_page(self.episode, self.to_dict()))

    def __repr__(self) -> str:
        players = printable(" against ".join(self.episode.players))
        counts = " and ".join(str(side["mistakes"]) for side in self.totals)
        subject = ", ".join(filter(None, [players, excerpt(self.episode, self.steps)]))
        return f"<Replay of {subject}: {len(self.turns)} turns, {counts} mistakes>"
